# Where mruby's String differs from Ruby's. What it lacks altogether is in lib/core/string.rb.
class String
  alias __partition partition
  alias __rpartition rpartition
  alias __each_line each_line
  alias __inspect inspect
  alias __tr tr
  alias __delete delete
  alias __count count
  alias __squeeze squeeze

  def partition(pattern) = pattern.is_a?(Regexp) ? __partition_match(pattern, false) : __partition(pattern)
  def rpartition(pattern) = pattern.is_a?(Regexp) ? __partition_match(pattern, true) : __rpartition(pattern)
  def delete_prefix(prefix) = start_with?(prefix) ? byteslice(prefix.bytesize, bytesize) : dup
  def delete_suffix(suffix) = end_with?(suffix) ? byteslice(0, bytesize - suffix.bytesize) : dup
  def valid_encoding? = __label == 0 ? !__bad_byte(0) : __valid_as_labelled?
  def casecmp?(other) = other.is_a?(String) ? downcase == other.downcase : nil
  def inspect = __label == 0 && !(quoted = __inspect).include?("\\x") ? quoted : __inspect_bytes

  def slice!(*place)
    part = self[*place]
    self[*place] = "" if part
    part
  end

  def each_line(separator = "\n", chomp: false, &block)
    block ? lines(separator, chomp: chomp, &block) : lines(separator, chomp: chomp).each
  end

  def lines(separator = "\n", chomp: false, &block)
    all = []
    __each_line(separator) { |line| all << (chomp ? line.chomp(separator) : line) }
    block && all.each(&block) ? self : all
  end

  # mruby's own work on bytes, and take one set of them.
  def __bytewise?(sets) = sets.size == 1 && sets[0].ascii_only? && (ascii_only? || !sets[0].start_with?("^"))
  def tr(from, to) = to.ascii_only? && __bytewise?([from]) ? __tr(from, to) : __translate(from, to)
  def tr_s(from, to) = __translate_squeezed(from, to)
  def delete(*sets) = __bytewise?(sets) ? __delete(sets[0]) : chars.reject(&__selector(sets)).join
  def count(*sets) = __bytewise?(sets) ? __count(sets[0]) : chars.count(&__selector(sets))
  def squeeze(*sets) = __bytewise?(sets) ? __squeeze(sets[0]) : __squeeze_characters(sets)

  %i[upcase downcase capitalize swapcase strip lstrip rstrip tr tr_s delete squeeze delete_prefix delete_suffix].each do |name|
    define_method(:"#{name}!") do |*arguments|
      changed = __send__(name, *arguments)
      replace(changed) if frozen? || changed != self
    end
  end
end

class Symbol
  def [](*arguments) = to_s[*arguments]
  alias slice []
  def start_with?(*prefixes) = to_s.start_with?(*prefixes)
  def end_with?(*suffixes) = to_s.end_with?(*suffixes)
end
