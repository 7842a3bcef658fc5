module Wasmpipe
  # A script file: its register and filter methods, and its tests.
  class Script
    # What a script's top level has as self.
    class Scope < Context
      def __tests = (@__tests ||= [])
      def test(name, &block) = __tests << [name, block]
      def concurrency(_kind); end
    end

    # What a test's block has as self.
    class Test
      attr_reader :expectations

      def initialize
        @expectations = []
      end

      def parameters(&block) = block ? @parameters = block.call : @parameters || {}
      def in_events(&block) = block ? @events = block.call : [@events].flatten.compact
      alias in_event in_events
      def expect(name, &block) = @expectations << [name, block]
    end

    def self.register(context, parameters)
      context.register(parameters) if context.respond_to?(:register)
    end

    def self.filter(context, event)
      events = context.filter(event)
      return events if events.is_a?(Array) && events.all? { |result| result.is_a?(LogStash::Event) }

      raise TypeError, "filter must return an Array of events, such as [event], and not #{events.inspect[0, 100]}"
    end

    def initialize(filter, path, text)
      @filter = filter
      @path = path
      @text = text
    end

    # Runs the top level in a class of its own, and returns its self.
    def load(scan = nil)
      program = @filter.compile(:path, @text, @path)
      context = Class.new(Scope).new
      @filter.starting(:path) do
        scan&.add_start_code(program)
        Wasmpipe.run(program, context, context.class)
      end
      raise Refusal.new("#{@path} does not define filter(event)", :path) unless context.respond_to?(:filter)

      scan&.add_event_method(:filter)
      context
    end

    def run_tests
      load.__tests.flat_map { |name, block| run_test("#{@path}: #{name}", block) }
    end

    def run_test(name, block)
      test = Test.new
      test.instance_eval(&block)
      context = load
      Script.register(context, test.parameters)
      given = test.in_events.map { |event| event.is_a?(Hash) ? LogStash::Event.new(event) : event }
      events = given.flat_map { |event| Script.filter(context, event) }
      test.expectations.map { |what, check| result("#{name}: #{what}") { unmet(events) unless check.call(events) } }
    rescue Exception => e
      [result(name) { raise e }]
    end

    def unmet(events) = "it is not true of #{JSON.generate(events.map(&:to_hash))}"

    # The block gives the failure, or nil.
    def result(name)
      { name: name, failure: yield }
    rescue Exception => e
      { name: name, failure: @filter.describe_with_place(e) }
    end
  end
end
