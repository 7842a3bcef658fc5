# provides: puts print p pp printf warn sleep full_message STDOUT STDERR ENV Mutex Monitor Process Marshal
# aliases: pp monitor
module Wasmpipe
  # Stands for a stream, and writes to the log.
  class Console
    def initialize(level)
      @level = level
    end

    def write(*parts)
      text = parts.join
      Wasmpipe.call("log", @level, text.chomp)
      text.bytesize
    end

    def print(*parts)
      write(*parts)
      nil
    end

    def puts(*lines) = print(lines.flatten.map { |line| line.to_s.chomp }.join("\n"))
    def flush = self
  end
end

STDOUT = Wasmpipe::Console.new(1)
STDERR = Wasmpipe::Console.new(2)

module Kernel
  def puts(*lines) = STDOUT.puts(*lines)
  def print(*parts) = STDOUT.print(*parts)
  def printf(*arguments) = STDOUT.print(format(*arguments))
  def warn(*lines) = STDERR.puts(*lines)

  def p(*values)
    values.each { |value| puts value.inspect }
    values.size > 1 ? values : values[0]
  end
  alias pp p

  def sleep(seconds)
    Wasmpipe.call("sleep", (seconds * 1e9).to_i)
    seconds.round
  end
end

class Exception
  def full_message(**) = "#{message} (#{self.class})"
end

# The sandbox has no environment. Code that falls back on a default still runs, and the log says why.
warned = {}
ENV = Hash.new do |_, name|
  warn "ENV[#{name.inspect}] is nil, because Ruby code has no environment: write the value into the configuration" unless warned[name]
  warned[name] = true if warned.size < 100
  nil
end

def ENV.fetch(name, *default, &block) = self[name] || super

# An interpreter has one thread.
class Mutex
  def synchronize = yield
  def lock = self
  def unlock = self
end
Monitor = Mutex

module Process
  CLOCK_REALTIME = 0
  CLOCK_MONOTONIC = 1

  def self.clock_gettime(_clock, unit = :float_second)
    nanoseconds = Wasmpipe.call("clock")[0]
    size = { second: 1_000_000_000, millisecond: 1_000_000, microsecond: 1000, nanosecond: 1 }.fetch(unit.to_s.delete_prefix("float_").to_sym)
    unit.start_with?("float_") ? nanoseconds / size.to_f : nanoseconds / size
  end
end

# Only for the idiom Marshal.load(Marshal.dump(value)): a dump is a deep copy, and not bytes.
module Marshal
  Dump = Struct.new(:value)

  def self.dump(value) = Dump.new(copy(value))

  def self.load(dump)
    raise TypeError, "Marshal.load takes only what Marshal.dump returned" unless dump.is_a?(Dump)

    copy(dump.value)
  end

  def self.copy(value)
    case value
    when Hash then value.to_h { |key, member| [copy(key), copy(member)] }
    when Array then value.map { |item| copy(item) }
    when Numeric, Symbol, nil, true, false then value
    else value.dup.tap { |twin| twin.instance_variables.each { |name| twin.instance_variable_set(name, copy(twin.instance_variable_get(name))) } }
    end
  end
end
