class Object
  # What an event holds for an object that is not plain data.
  def __to_field
    case self
    when Symbol then to_s
    when Numeric then to_f
    when Set then to_a
    when LogStash::Event then to_hash
    else respond_to?(:nsec) ? LogStash::Timestamp.new(self) : to_s
    end
  end
end

module LogStash
  # An event that Ruby holds, from Event.new. Wasmpipe::HostedEvent has the same methods for those that the host holds.
  class Event
    TIMESTAMP = "@timestamp"
    METADATA = "@metadata"
    VERSION = "@version"

    def initialize(data = nil)
      @data = Wasmpipe::Fields.copy(data.to_h)
      @data[METADATA] ||= {}
      @data[VERSION] ||= "1"
      __parse_timestamp
    end

    def __parse_timestamp
      given = @data[TIMESTAMP]
      @data[TIMESTAMP] = Timestamp.coerce(given) || Timestamp.now
    rescue TimestampParserError, TypeError
      @data["_@timestamp"] = given
      @data[TIMESTAMP] = Timestamp.now
      tag("_timestampparsefailure")
    end

    def self.from_json(text) = [JSON.parse(text)].flatten.map { |data| new(data) }

    def __hold(data)
      @data = data
      self
    end

    def get(name) = Wasmpipe::Fields.copy(Wasmpipe::Fields.at(@data, name) { |parent, key| parent[key] })
    def remove(name) = Wasmpipe::Fields.at(@data, name) { |parent, key| parent.is_a?(Hash) ? parent.delete(key) : parent.delete_at(key) }
    def include?(name) = !!Wasmpipe::Fields.at(@data, name) { |parent, key| parent.is_a?(Hash) ? parent.key?(key) : key < parent.size }

    def set(name, value)
      stored = Wasmpipe::Fields.keys(name) == [TIMESTAMP] ? Timestamp.coerce(value) : Wasmpipe::Fields.copy(value)
      Wasmpipe::Fields.at(@data, name, true) { |parent, key| parent[key] = stored }
      value
    end

    def tag(name)
      set("tags", Array(get("tags")) | [name])
      nil
    end

    def __cancel(is_cancelled)
      @is_cancelled = is_cancelled
    end

    def cancelled? = !!@is_cancelled
    def to_hash = Wasmpipe::Fields.copy(@data.reject { |key, _| key == METADATA })

    # The rest is built on the methods above.

    def cancel = __cancel(true) && true
    def uncancel = __cancel(false) && false
    def timestamp = get(TIMESTAMP)
    def to_json(*) = JSON.generate(to_hash)
    def to_s = "#{timestamp} #{self.sprintf('%{host} %{message}')}"
    def inspect = "#<LogStash::Event>"
    def clone = Event.allocate.__hold(to_hash.merge(METADATA => get(METADATA) || {}))
    def dup = clone

    def timestamp=(value)
      set(TIMESTAMP, value)
    end

    def to_hash_with_metadata
      metadata = get(METADATA)
      metadata.nil? || metadata.empty? ? to_hash : to_hash.merge(METADATA => metadata)
    end

    def overwrite(other)
      to_hash.each_key { |key| remove("[#{key}]") unless key == TIMESTAMP }
      other.to_hash.each { |key, value| set("[#{key}]", value) }
      self
    end

    def append(other)
      other.to_hash.each do |key, value|
        own = get("[#{key}]")
        set("[#{key}]", Wasmpipe::Fields.combine(own, value)) unless key == TIMESTAMP
      end
      self
    end

    def sprintf(format)
      text, *parts = format.to_s.split("%{", -1)
      parts.reduce(text || "") do |done, part|
        closer = part.start_with?("{") ? "}}" : "}"
        name, found, rest = part.partition(closer)
        next "#{done}%{#{part}" if found.empty? || name.empty?

        reference = "%{#{name}#{closer}"
        value = name.start_with?("+", "{") ? __format_time(reference) : Wasmpipe::Fields.text(get(name))
        "#{done}#{value || reference}#{rest}"
      end
    end

    # Only the host knows the formats, and only for an event of its own.
    def __format_time(reference)
      hosted = Wasmpipe::HostedEvent.after(nil).__store(TIMESTAMP, timestamp)
      hosted.__format_time(reference)
    ensure
      hosted&.__drop
    end
  end
end

module Wasmpipe
  class HostedEvent
    def class = LogStash::Event

    def to_hash
      data = __read(nil)
      data[TIMESTAMP] &&= timestamp
      data
    end

    # Stateful code may keep a copy past this call, so that one must be Ruby's.
    def clone
      Wasmpipe.filter.stateful? ? super() : Wasmpipe.filter.track(__copy)
    end

    def __format_time(reference)
      __read(Wasmpipe.handles[[:template, reference]] ||= Wasmpipe.call("template.compile", reference, "text").first)
    end
  end

  # Field references in plain data.
  module Fields
    def self.keys(name)
      raise TypeError, "a field's name must be a String, not #{name.class}" unless name.is_a?(String)

      name.start_with?("[") && name.end_with?("]") ? name.delete("[").split("]").reject(&:empty?) : [name]
    end

    # Yields the Hash or Array that holds a field, and its key there. It gives nil if there is none.
    def self.at(data, name, creates = false)
      *outer, last = keys(name)
      parent = outer.reduce(data) do |container, key|
        key = key_in(container, key)
        container[key] = {} if creates && key && container[key].nil?
        key && container[key]
      end
      key = key_in(parent, last)
      raise "could not set #{name}, since what should hold it is no object" if creates && !key

      key && yield(parent, key)
    end

    def self.key_in(container, key)
      return key if container.is_a?(Hash)

      key.to_i if container.is_a?(Array) && key.to_i.to_s == key
    end

    def self.copy(value)
      case value
      when Hash then value.each_with_object({}) { |(key, member), copied| copied[key.to_s] = copy(member) }
      when Array then value.map { |item| copy(item) }
      when String then value.dup
      when nil, true, false, Integer, Float, LogStash::Timestamp then value
      else copy(value.__to_field)
      end
    end

    def self.text(value)
      case value
      when nil then nil
      when Hash then JSON.generate(value)
      when Array then value.map { |item| text(item) }.join(",")
      else value.to_s
      end
    end

    def self.combine(own, other)
      return other if own.nil? || own == other
      return own.merge(other) { |_, first, second| combine(first, second) } if own.is_a?(Hash) && other.is_a?(Hash)

      [own].flatten(1) | [other].flatten(1)
    end
  end
end
