module Wasmpipe
  # Logstash's logger, which takes a message and a Hash of details.
  class Logger
    { trace: 0, debug: 0, info: 1, warn: 2, error: 3, fatal: 3 }.each do |name, level|
      define_method(name) do |message = nil, *details, &block|
        Wasmpipe.call("log", level, [message || block&.call, *details.map(&:inspect)].join(" "))
        nil
      end
      define_method("#{name}?") { level > 0 }
    end
  end

  # What the user's code has as self.
  class Context
    attr_reader :logger

    def initialize
      @logger = Logger.new
    end
  end

  # Options that cannot be used. The line is one of the option's text, or 0.
  class Refusal < StandardError
    attr_reader :option, :line

    def initialize(message, option, line = 0)
      super(message)
      @option = option
      @line = line
    end
  end

  # What ruby and aggregate have in common. filter.c calls start, send_added, report, end_batch and close, and
  # calls @handler for each event. A subclass defines configure, which sets that.
  class Filter
    LOG_PERIOD = 10_000_000_000
    LOGS_IN_PERIOD = 10

    def initialize(options)
      @options = options
      @handles = {}
      @scan = Scan.new
      @files = []
      # Holds [event, true] for each event that is to be sent, and [event, false] for each copy that the host has made.
      @added = []
      @emitter = ->(event) { emit(event) }
      @logged = 0
      @period_end = 0
    end

    # Returns nil, or the reason, option and line of a refusal.
    def start
      configure
      @fields = @scan.fields
      @scan = nil
    rescue Refusal => e
      [e.message, e.option.to_s, e.line]
    end

    def stateful? = @is_stateful
    def end_batch; end
    def close; end

    # Compiles an option's text or, given a name, a file's. What stands around it adds no line.
    def compile(option, text, file = nil, before = "", after = "")
      text = text.delete_prefix("\uFEFF").split("\r\n", -1).join("\n")
      @files << (file || option.to_s)
      program = Wasmpipe.parse("#{before}#{text}\n#{after}", @files.last)
      return program unless program.is_a?(Array)

      line = program[1].clamp(1, [text.rstrip.count("\n") + 1, 1].max)
      raise file ? Refusal.new("#{file}:#{line}: #{program[0]}", option) : Refusal.new(program[0], option, line)
    end

    # Compiles an option's text as the body of a lambda, in which both next and return end it.
    def compile_lambda(option, parameters, context)
      program = compile(option, @options[option], nil, "->(#{parameters}) do ", "end")
      starting(option) do
        @scan.add_event_code(program)
        Wasmpipe.run(program, context, context.class)
      end
    end

    # Makes a refusal of an exception in code that runs at the start.
    def starting(option)
      yield
    rescue Exception => e
      file, line = place_of(e)
      raise file == option.to_s ? Refusal.new(describe(e), option, line) : Refusal.new(describe_with_place(e), option)
    end

    def emit(event)
      raise TypeError, "#{event.class} is not a LogStash::Event" unless event.is_a?(LogStash::Event)

      @added << [event, true]
      event
    end

    def track(copy)
      @added << [copy, false]
      copy
    end

    # Sends the new events, once the code can no longer change them. They follow the given one, or end the batch.
    def send_added(given)
      unsent = @added.reject(&:last).to_h { |copy, _| [copy, true] }
      @added.each do |event, is_sent|
        next unless is_sent && !event.cancelled?

        (unsent.delete(event) ? event : host(event, given)).__unmatch
      rescue StandardError => e
        log_exception(e)
      end
      unsent.each_key(&:__drop)
      @added.clear
    end

    def host(event, given)
      return event.__copy if event.is_a?(HostedEvent)

      data = event.to_hash_with_metadata
      data.each_with_object(HostedEvent.after(given)) { |(key, value), hosted| hosted.__store(key, value) }
    end

    # Logs an exception in an event's code, and returns the reason for which the event fails.
    def report(_event, error)
      log_exception(error)
      describe_with_place(error)
    end

    def log_exception(error)
      now = Wasmpipe.call("clock").first
      if now >= @period_end
        @period_end = now + LOG_PERIOD
        @logged = 0
      end
      @logged += 1
      Wasmpipe.call("counter.add", "exceptions", 1)
      return if @logged > LOGS_IN_PERIOD

      more = @logged == LOGS_IN_PERIOD ? "; the others of these 10 seconds are only counted" : ""
      Wasmpipe.call("log", 3, "Ruby exception occurred: #{describe_with_place(error)}#{more}")
    end

    # Returns the innermost file and line of the user's that an exception passed.
    def place_of(error)
      (error.backtrace || []).each do |entry|
        file = @files.find { |name| entry.start_with?("#{name}:") }
        return [file, entry.delete_prefix("#{file}:").to_i] if file
      end
      nil
    end

    def describe(error)
      "#{error.message} (#{error.class})"
    rescue Exception
      error.class.to_s
    end

    def describe_with_place(error)
      file, line = place_of(error)
      file ? "#{describe(error)} at line #{line} of #{file}" : describe(error)
    end
  end
end
