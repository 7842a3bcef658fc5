module Wasmpipe
  # Reads compiled code for the fields that it names, the libraries that it needs, and the state that it keeps.
  # A body of code is its number of locals and its instructions, as scan.c gives them.
  class Scan
    READS = %i[get include? remove].freeze
    SETS = %i[SETIV SETCV SETGV SETCONST].freeze
    # These belong to one event, or to Ruby.
    NO_STATE = %i[$~ $! $; $, $/ $stdout $stderr $VERBOSE $DEBUG @logger].freeze
    # A block that is given to these may run later.
    KEEPS_BLOCK = %i[lambda proc new define_method define_singleton_method].freeze

    # fields says for each literal name whether it is read. changed is the first variable that an event's code may change.
    attr_reader :fields, :changed

    def initialize
      @fields = {}
      @methods = Hash.new { |methods, name| methods[name] = [] }
      @set_at_start = {}
      @used = {}
      @kept_blocks = []
      @traced = {}
    end

    def add_start_code(program)
      each_instruction(Wasmpipe.disassemble(program)) do |(op, _, operand), (previous_op, _, body)|
        @set_at_start[operand] = true if SETS.include?(op) && !NO_STATE.include?(operand)
        @kept_blocks << operand if op == :LAMBDA
        @kept_blocks << body if previous_op == :BLOCK && KEEPS_BLOCK.include?(operand)
      end
    end

    def add_event_code(program)
      body = Wasmpipe.disassemble(program)
      each_instruction(body) do |(op, _, name), (previous_op, _, text)|
        Wasmpipe.require_library(text) if op == :SSEND && name == :require && previous_op == :STRING
      end
      [body, *@kept_blocks].each { |code| Trace.new(self, code).run }
    end

    def add_event_method(name)
      @kept_blocks.each { |code| Trace.new(self, code).run }
      call(name, nil)
    end

    # Yields each instruction with the one before it, in nested code too. It notes methods, and loads the libraries of constants.
    def each_instruction(body, &block)
      previous = []
      body.last.each do |instruction|
        op, _, operand = instruction
        each_instruction(operand, &block) if operand.is_a?(Array)
        @methods[operand] << previous[2] if op == :DEF && previous[0] == :METHOD
        Wasmpipe.provide(operand) if op == :GETCONST
        block.call(instruction, previous)
        previous = instruction
      end
    end

    # Traces the user's methods of that name, and returns the variable that their result may be part of.
    def call(name, variable_of_arguments)
      key = [name, variable_of_arguments]
      return @traced[key] if @traced.key?(key) || !@methods.key?(name)

      @traced[key] = nil
      @traced[key] = @methods[name].map { |body| Trace.new(self, body, variable_of_arguments).run }.compact.first
    end

    # Notes that an event's code reads a variable or constant, and returns it if it can hold state.
    def use(name)
      return if NO_STATE.include?(name) || !(name.to_s.start_with?("@", "$") || @set_at_start[name])

      @used[name] = true
      name
    end

    def change(name)
      @changed ||= name if name && use(name)
    end

    def change_unseen(method)
      @changed ||= "what #{method} sets"
    end

    def name_field(method, name)
      @fields[name] = true if READS.include?(method) && !name.include?("\0")
      @fields[name] ||= false if method == :set && !name.include?("\0")
    end

    def shared?(name) = name.to_s.start_with?("@@", "$")
    def set_at_start = @set_at_start.keys.select { |name| shared?(name) }
    def uses_shared_variables? = (@used.keys + @set_at_start.keys).any? { |name| shared?(name) }

    # Returns a global or class variable that is read here, but set neither here nor among those that are fixed.
    def linked_variable(fixed)
      @used.each_key.find { |name| shared?(name) && !@set_at_start[name] && !fixed[name] }
    end
  end

  # Follows through one body of code which registers may hold part of a variable, to see whether it is changed.
  class Trace
    # With those that end in ! or =, these are all the methods of the library that change their receiver.
    CHANGES = %i[
      << add add? append clear concat delete delete? delete_at delete_if fill insert keep_if next pop prepend push rand
      replace resume rewind setbyte shift store subtract unshift update send __send__ public_send
    ].freeze
    # As a call's number of arguments, this says that they are in one Array.
    PACKED = 15
    CHANGES_SELF = %i[instance_variable_set class_variable_set eval instance_eval class_eval].freeze
    COMPARES = %i[== != === <= >= !].freeze
    # These give a new object, which the code may change freely.
    COPIES = %i[dup clone to_s to_i to_f map collect select reject split keys sort size length join merge gsub sub downcase upcase].freeze

    def initialize(scan, body, variable_of_arguments = nil, outer = nil)
      @scan = scan
      @locals, @instructions = body
      @outer = outer
      @variables = {}
      @texts = {}
      @blocks = {}
      @joins = Hash.new { |joins, place| joins[place] = {} }
      @variable_of_arguments = variable_of_arguments
    end

    # Returns the variable that the result may be part of. A loop may bring a local back, so it goes on until they are settled.
    def run
      loop do
        known = known_locals
        @instructions.each { |instruction| step(*instruction) }
        return @result if known_locals == known
      end
    end

    def known_locals = @variables.count { |register, variable| variable && register < @locals }
    def outer(levels) = levels.zero? ? @outer : @outer&.outer(levels - 1)
    def variable_in(register) = @variables[register]

    def assign(register, variable)
      @texts.delete(register)
      @variables[register] = variable if variable || register >= @locals
    end

    def step(op, a, b, c, following)
      case op
      when :ENTER then (1..parameter_count(a)).each { |register| assign(register, @variable_of_arguments) }
      when :GETIV, :GETCV, :GETGV, :GETCONST then assign(a, @scan.use(b))
      when :SETIV, :SETCV, :SETGV then @scan.change(b)
      when :MOVE, :AREF then assign(a, @variables[b])
      when :GETUPVAR then assign(a, outer(c)&.variable_in(b))
      when :SETUPVAR then outer(c)&.assign(b, @variables[a])
      when :GETIDX then @texts.delete(a)
      when :SETIDX then @scan.change(@variables[a])
      when :SEND, :SENDB, :SSEND, :SSENDB then trace_call(op, a, b, c)
      when :BLOCK then @blocks[a] = b
      when :LAMBDA then Trace.new(@scan, b, nil, self).run
      when :RETURN, :RETURN_BLK then @result ||= @variables[a]
      when :JMP then jump(following, a)
      when :JMPIF, :JMPNOT, :JMPNIL then jump(following, b)
      when :STRING
        assign(a, nil)
        @texts[a] = b
      else assign(a, nil)
      end
      @variables.merge!(@joins[following]) if @joins.key?(following)
    end

    # The operand of ENTER has the numbers of required, optional, rest and trailing parameters.
    def parameter_count(operand) = (operand >> 18 & 31) + (operand >> 13 & 31) + (operand >> 12 & 1) + (operand >> 7 & 31)

    def jump(following, distance)
      @joins[following + distance].merge!(@variables.compact) if distance < 0x8000
    end

    def trace_call(op, register, name, counts)
      is_own = op == :SSEND || op == :SSENDB
      receiver = @variables[register] unless is_own
      count = counts & PACKED == PACKED ? 1 : counts & PACKED
      argument = (1..count).map { |i| @variables[register + i] }.compact.first
      @scan.name_field(name, @texts[register + 1]) if @texts[register + 1] && count > 0
      @scan.change(receiver) if changes?(name)
      @scan.change_unseen(name) if CHANGES_SELF.include?(name)
      @blocks.keys.select { |at| at > register }.each { |at| Trace.new(@scan, @blocks.delete(at), receiver || argument, self).run }
      result = @scan.call(name == :new ? :initialize : name, argument)
      assign(register, result || (receiver unless COPIES.include?(name)))
    end

    def changes?(name)
      CHANGES.include?(name) || (name.to_s.end_with?("!", "=") && !COMPARES.include?(name))
    end
  end
end
