# provides: chunk chunk_while slice_when slice_before slice_after compact each_entry grep_v sort_by! assoc rassoc step
module Enumerable
  def compact = reject(&:nil?)
  def each_entry(&block) = to_a.each(&block)
  def chunk_while(&block) = slice_when { |before, item| !block.call(before, item) }
  def slice_before(pattern = nil) = slice_when { |_, item| block_given? ? yield(item) : pattern === item }
  def slice_after(pattern = nil) = slice_when { |before, _| block_given? ? yield(before) : pattern === before }

  def grep_v(pattern, &block)
    others = to_a.reject { |item| pattern === item }
    block ? others.map(&block) : others
  end

  def slice_when
    to_a.each_with_object([]) do |item, slices|
      slices << [] if slices.empty? || yield(slices.last.last, item)
      slices.last << item
    end.each
  end

  def chunk
    runs = to_a.map { |item| [yield(item), item] }.chunk_while { |before, after| before[0] == after[0] }
    runs.map { |run| [run[0][0], run.map(&:last)] }.reject { |key, _| key.nil? }.each
  end
end

class Array
  def sort_by!(&block) = replace(sort_by(&block))
end

class Hash
  def assoc(key) = key?(key) ? [key, self[key]] : nil
  def rassoc(value) = find { |_, member| member == value }
end

class Range
  def step(stride = 1)
    return to_enum(:step, stride) unless block_given?
    raise ArgumentError, "step can't be 0" if stride == 0
    return each_with_index { |item, i| yield item if i % stride == 0 } unless self.begin.is_a?(Numeric)

    self.begin.step(self.end, stride) { |number| yield number unless exclude_end? && number == self.end }
    self
  end
end
