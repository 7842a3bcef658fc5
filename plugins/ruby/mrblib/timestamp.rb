module LogStash
  class TimestampParserError < StandardError; end

  # A time in UTC. It keeps the text that it was read from, and parses it only if it must.
  class Timestamp
    include Comparable

    def self.now = new
    def self.at(*arguments) = new(Time.at(*arguments))
    def self.parse_iso8601(text) = new(text)
    def self.__from_text(text) = allocate.__keep(text)

    def self.coerce(value)
      value.nil? || value.is_a?(Timestamp) ? value : new(value)
    end

    def initialize(time = nil)
      @time = case time
              when nil then Time.now
              when String then __parse(time)
              when Timestamp then time.time
              else
                raise TypeError, "wrong argument type #{time.class} (expected Time)" unless time.is_a?(Time)

                time
              end
      @time = Time.at(@time.to_i, @time.nsec, :nsec).utc
    end

    def __keep(text)
      @text = text
      self
    end

    # A text without a zone is in UTC.
    def __parse(text)
      text = "#{text}T00:00:00" unless text.include?("T")
      clock = text.split("T").last
      Time.iso8601(%w[Z + -].any? { |sign| clock.include?(sign) } ? text : "#{text}Z")
    rescue ArgumentError
      raise TimestampParserError, "invalid timestamp string #{text.inspect}"
    end

    def time = (@time ||= Time.iso8601(@text).utc).dup

    def to_s
      @text ||= time.iso8601([3, 6, 9].find { |digits| nsec % 10**(9 - digits) == 0 })
      "#{@text}"
    end
    alias to_iso8601 to_s
    alias inspect to_s
    alias __to_field to_s

    def to_json(*) = "\"#{self}\""
    def utc = self
    alias gmtime utc
    def to_i = time.to_i
    alias tv_sec to_i
    def to_f = time.to_f
    def nsec = time.nsec
    alias tv_nsec nsec
    def usec = nsec / 1000
    alias tv_usec usec
    def year = time.year
    def hash = [to_i, nsec].hash
    def eql?(other) = self == other
    def +(other) = time + other
    def -(other) = time - Timestamp.__time_of(other)
    def <=>(other) = time <=> Timestamp.__time_of(other)

    def self.__time_of(value)
      value.is_a?(Timestamp) || value.is_a?(Wasmpipe::TimestampText) ? value.time : value
    end
  end
end

module Wasmpipe
  # A field's text that is spelled as a time. Events do not tell times from strings, so it serves as either.
  class TimestampText
    def to_timestamp = LogStash::Timestamp.__from_text(self)
    def class = String
    def instance_of?(type) = type == String
    def is_a?(type) = type == LogStash::Timestamp || super
    alias kind_of? is_a?
    def +(other) = other.is_a?(Numeric) ? time + other : super

    %i[time to_iso8601 to_i to_f tv_sec nsec tv_nsec usec tv_usec year utc gmtime -].each do |name|
      define_method(name) { |*arguments| to_timestamp.__send__(name, *arguments) }
    end
  end
end
