module Wasmpipe
  # Logstash's aggregate. The blocks of a pipeline that have the same task_id live in one interpreter, and share their tasks.
  class Aggregate < Filter
    DEFAULT_TIMEOUT = 1800
    FAILURE_TAG = "_aggregateexception"
    TIMEOUT_OPTIONS = %i[
      timeout inactivity_timeout timeout_code push_map_as_event_on_timeout push_previous_map_as_event timeout_timestamp_field
      timeout_task_id_field timeout_tags
    ].freeze

    # A task, which code has as map_meta. Its times are in seconds. last_seen is by the clock, even if the others are not.
    class Task
      attr_accessor :map, :task_id, :timeout, :inactivity_timeout, :started, :last_event, :last_seen

      def creation_timestamp = Time.at(started)
      def lastevent_timestamp = Time.at(last_event)
    end

    # Holds, by their task_id, the tasks, and the open blocks that have them.
    PATTERNS = Hash.new { |patterns, pattern| patterns[pattern] = [{}, []] }

    def configure
      check_options
      context = Context.new
      @code = compile_lambda(:code, "event, map, map_meta, new_event_block", context)
      @timeout_code = compile_lambda(:timeout_code, "event", context) if @options[:timeout_code]
      @options[:task_id].split("%{").drop(1).each { |part| @scan.name_field(:get, part.partition("}").first) }
      @tasks, @blocks = PATTERNS[@options[:task_id]]
      @blocks << self
      @handler = ->(event, _emitter) { filter(event) }
      @is_stateful = true
      Wasmpipe.declare(FAILURE_TAG, "it keeps a map for each task", "variables")
    end

    def check_options
      raise Refusal.new("it must hold a reference such as %{id}", :task_id) unless @options[:task_id].include?("%{")

      # The SDK gives 0 for a number that is left out.
      %i[timeout inactivity_timeout].each { |name| @options[name] = nil if @options[name].zero? }
      raise Refusal.new("it cannot be longer than timeout", :inactivity_timeout) if inactivity_timeout > timeout
      return unless @options[:aggregate_maps_path]

      Wasmpipe.call("log", 2, "aggregate_maps_path has no effect: maps are not saved at a stop")
    end

    def close = @blocks.delete(self)
    def timeout = @options[:timeout] || DEFAULT_TIMEOUT
    def inactivity_timeout = @options[:inactivity_timeout] || timeout
    def sets_timeouts? = TIMEOUT_OPTIONS.any? { |name| @options[name] && @options[name] != [] }
    def pushes? = @options[:push_map_as_event_on_timeout] || @options[:push_previous_map_as_event]

    # Returns the one block that expires the tasks.
    def keeper = @blocks.find(&:sets_timeouts?) || @blocks.first

    def now = (@now ||= Wasmpipe.call("clock").first / 1e9)

    def filter(event)
      id = event.sprintf(@options[:task_id])
      return event.__unmatch if id == @options[:task_id]

      time = time_of(event)
      expire(id) if @options[:timeout_timestamp_field] && @tasks[id] && expired?(@tasks[id], time)
      task = @tasks[id]
      return event.__unmatch if @options[:map_action] == (task ? "create" : "update")

      task ||= begin_task(id, time)
      task.last_event = time
      task.last_seen = now
      @code.call(event, task.map, task, @emitter)
    ensure
      @tasks.delete(id) if task && @options[:end_of_task]
    end

    def time_of(event)
      time = @options[:timeout_timestamp_field] && event.get(@options[:timeout_timestamp_field])
      time.is_a?(LogStash::Timestamp) ? time.to_f : now
    end

    def begin_task(id, time)
      expire(@tasks.first.first) if @options[:push_previous_map_as_event] && !@tasks.empty?
      task = Task.new
      task.map = {}
      task.task_id = id
      task.started = time
      @tasks[id] = task
    end

    def expired?(task, time)
      time >= task.started + (task.timeout || timeout) ||
        time >= task.last_event + (task.inactivity_timeout || inactivity_timeout)
    end

    # Ends a task, and returns the event that is made of its map, if any.
    def expire(id)
      task = @tasks.delete(id)
      return unless pushes?

      event = emit(LogStash::Event.new(task.map))
      event.set(@options[:timeout_task_id_field], id) if @options[:timeout_task_id_field]
      @options[:timeout_tags].each { |tag| event.tag(tag) }
      @timeout_code&.call(event)
      event
    rescue Exception => e
      log_exception(e)
      event&.tag(FAILURE_TAG)
      event
    end

    def flush(is_final)
      if equal?(keeper)
        # With the events' own times, a task's time goes on from its last event at the pace of the clock.
        @tasks.values.each { |task| expire(task.task_id) if expired?(task, task.last_event + now - task.last_seen) }
        @tasks.keys.each { |id| expire(id)&.tag("_aggregatefinalflush") } if is_final && pushes?
        send_added(nil)
        warn_of_count
      end
      end_batch
    end

    def warn_of_count
      is_high = @tasks.size >= @options[:map_count_warning_threshold] && @options[:map_count_warning_threshold] > 0
      Wasmpipe.call("log", 2, "There are #{@tasks.size} maps for the task_id #{@options[:task_id]}") if is_high && !@was_high
      @was_high = is_high
    end

    def end_batch
      @now = nil
      Wasmpipe.holding(equal?(keeper) ? @tasks.size : 0)
    end
  end
end
