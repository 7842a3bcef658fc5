# What Regexp and MatchData would otherwise inherit. The rest is in C and in lib/regexp.rb.
class Regexp
  def ==(other) = other.is_a?(Regexp) && source == other.source && options == other.options
  alias eql? ==
  def hash = source.hash
  def inspect = "/#{__delimited}/#{__flags(options)}"
  def to_s = "(?#{__flags(options)}#{"-#{__flags(~options)}" if options != 7}:#{__delimited})"

  def __flags(bits)
    "#{'m' if bits & MULTILINE != 0}#{'i' if bits & IGNORECASE != 0}#{'x' if bits & EXTENDED != 0}"
  end

  def __delimited = %r{\\.|/}m.__replace(source) { |match| match[0] == "/" ? "\\/" : match[0] }

  # A gsub that leaves $~ alone. The pattern must not match the empty string.
  def __replace(text)
    result = ""
    from = 0
    while (match = __search(text, from))
      start, finish = match.byteoffset(0)
      result << text.byteslice(from, start - from) << yield(match)
      from = finish
    end
    result << text.byteslice(from, text.bytesize - from)
  end
end

class MatchData
  def ==(other) = other.is_a?(MatchData) && string == other.string && regexp == other.regexp && byteoffset(0) == other.byteoffset(0)
  def dup = self

  def inspect
    labels = regexp.__group_names
    groups = captures.each_with_index.map { |text, i| " #{labels ? labels[i + 1] : i + 1}:#{text.inspect}" }
    "#<MatchData #{to_s.inspect}#{groups.join}>"
  end

  def regexp = __pattern.is_a?(Regexp) ? __pattern : Regexp.compile(Regexp.escape(__pattern))
  def size = to_a.size
  alias length size
  def values_at(*groups) = groups.flat_map { |group| group.is_a?(Range) ? self[group] : [self[group]] }
end
