# Where mruby's collections differ from Ruby's. What they lack altogether is in lib/core/enumerable.rb.
module Enumerable
  alias __min min
  alias __max max
  alias __min_by min_by
  alias __max_by max_by

  def min(count = nil, &block) = count ? sort(&block).first(count) : __min(&block)
  def max(count = nil, &block) = count ? sort(&block).reverse.first(count) : __max(&block)
  def min_by(count = nil, &block) = count ? sort_by(&block).first(count) : block ? __min_by(&block) : to_enum(:min_by)
  def max_by(count = nil, &block) = count ? sort_by(&block).reverse.first(count) : block ? __max_by(&block) : to_enum(:max_by)
  def zip(*others, &block) = to_a.zip(*others, &block)
  def to_set(&block) = Set.new(block ? map(&block) : self)

  # Floats are added with Neumaier's correction for what each addition loses, as in Ruby.
  def sum(total = 0, &block)
    lost = 0.0
    (block ? map(&block) : to_a).each do |item|
      added = total + item
      lost += total.abs >= item.abs ? total - added + item : item - added + total if added.is_a?(Float) && added.finite?
      total = added
    end
    total.is_a?(Float) ? total + lost : total
  end
end

class Array
  alias __flatten flatten

  def flatten(depth = nil) = depth && depth >= 0 ? __flatten(depth) : __flatten
  def to_ary = self
  def uniq!(&block) = (kept = uniq(&block)).size == size ? nil : replace(kept)
  def to_h(&block) = (block ? map(&block) : self).__to_h

  def zip(*others, &block)
    rows = __zip(others.map { |other| other.is_a?(Enumerable) && !other.is_a?(Array) ? other.first(size) : other })
    return rows unless block

    rows.each(&block)
    nil
  end
end

class Hash
  alias __transform_keys transform_keys

  def to_hash = self
  def to_h(&block) = block ? map(&block).__to_h : self
  def transform_keys!(names = nil, &block) = replace(transform_keys(names, &block))

  def transform_keys(names = nil, &block)
    names ? __transform_keys { |key| names.fetch(key) { block ? block.call(key) : key } } : __transform_keys(&block)
  end

  def fetch(key, default = (lacks_default = true))
    return self[key] if key?(key)
    return yield(key) if block_given?

    lacks_default ? raise(KeyError, "key not found: #{key.inspect}") : default
  end
end

class Range
  alias __size size

  def size = self.begin.is_a?(Integer) && self.end.is_a?(Integer) ? [self.end - self.begin + (exclude_end? ? 0 : 1), 0].max : __size
end

class Struct
  class << self
    alias __new new

    def new(*names, keyword_init: false, &block)
      made = __new(*names)
      made.class_eval { def initialize(values = {}) = values.each { |name, value| self[name] = value } } if keyword_init
      made.class_eval(&block) if block
      made
    end
  end
end

class Array
  alias __pack pack

  # The result is binary, so that its length and indexes count bytes. Formats that start with U, m or M give text.
  def pack(format)
    packed = __pack(format)
    format.start_with?("U", "m", "M") ? packed : packed.__relabel(1)
  end
end
