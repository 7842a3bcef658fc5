module LogStash
  module Filters
    # As in Logstash, all inline code has this one class, and so the same class variables.
    class Ruby < Wasmpipe::Context; end
  end
end

module Wasmpipe
  class RubyFilter < Filter
    # The globals and class variables that this interpreter's stateless filters have set at their start.
    FIXED = {}

    def configure
      raise Refusal.new("set either code or path", :code) if @options[:code].nil? == @options[:path].nil?
      raise Refusal.new("it must be true or false", :stateful) unless [nil, true, false].include?(@options[:stateful])

      @handler = @options[:code] ? load_code : load_script
      declare
    end

    def load_code
      context = LogStash::Filters::Ruby.new
      if @options[:init]
        init = compile(:init, @options[:init])
        starting(:init) do
          @scan.add_start_code(init)
          Wasmpipe.run(init, context, context.class)
        end
      end
      compile_lambda(:code, "event, new_event_block", context)
    end

    def load_script
      path = @options[:path]
      @script = Script.new(self, path, starting(:path) { Wasmpipe.call("file.read", path).first })
      context = @script.load(@scan)
      starting(:path) { Script.register(context, @options[:script_params]) }
      lambda do |event, _emitter|
        events = Script.filter(context, event)
        event.cancel unless events.any? { |result| result.equal?(event) }
        events.each { |result| emit(result) unless result.equal?(event) }
      end
    end

    def declare
      variable = @scan.changed || @scan.linked_variable(FIXED)
      @is_stateful = @options[:stateful].nil? ? !variable.nil? : @options[:stateful]
      @scan.set_at_start.each { |name| FIXED[name] = true } unless @is_stateful
      share = "variables" if @is_stateful && @scan.uses_shared_variables?
      reason = @options[:stateful] ? "stateful is true" : "its code keeps state in #{variable}; set stateful = false if it does not"
      Wasmpipe.declare(@options[:tag_on_exception], @is_stateful ? reason : nil, share)
    end

    def report(event, error)
      event.tag("#{@options[:tag_on_exception]}: #{error.message}".delete("\0")) if @options[:tag_with_exception_message]
      super
    end

    def run_tests = @script ? @script.run_tests : []
  end
end
