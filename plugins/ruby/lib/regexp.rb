# provides: union names named_captures casefold? begin end offset
# provides: __index_match __rindex_match __assign_match __start_with_match __partition_match
class Regexp
  def self.union(*patterns)
    patterns = patterns.flatten
    return /(?!)/ if patterns.empty?
    return patterns[0] if patterns.size == 1 && patterns[0].is_a?(Regexp)

    compile(patterns.map { |pattern| pattern.is_a?(Regexp) ? pattern.to_s : escape(pattern) }.join("|"))
  end

  def names = (__group_names || []).drop(1).uniq
  def casefold? = options & IGNORECASE != 0

  def named_captures
    labels = __group_names
    names.to_h { |name| [name, labels.each_index.select { |i| labels[i] == name }] }
  end
end

class MatchData
  def names = regexp.names
  def named_captures = names.to_h { |name| [name, self[name]] }
  def begin(group) = offset(group)[0]
  def end(group) = offset(group)[1]

  def offset(group)
    raise IndexError, "index #{group} out of matches" if group.is_a?(Integer) && !group.between?(0, size - 1)

    byteoffset(group).map { |bytes| bytes && string.byteslice(0, bytes).length }
  end
end

class String
  def __index_match(pattern, position = 0) = pattern.match(self, position)&.begin(0)

  def __rindex_match(pattern, position = length)
    position += length if position < 0
    last = nil
    match = pattern.__search(self)
    while match && match.begin(0) <= position
      last = match
      start = match.byteoffset(0)[0]
      match = start < bytesize && pattern.__search(self, start + byteslice(start, 4)[0].bytesize)
    end
    $~ = last
    last&.begin(0)
  end

  def __assign_match(pattern, group = 0, text)
    match = pattern.match(self) or raise IndexError, "regexp not matched"
    start, finish = match.offset(group)
    raise IndexError, "regexp group #{group} not matched" unless start

    self[start, finish - start] = text
  end

  def __start_with_match(*prefixes)
    prefixes.any? do |prefix|
      next start_with?(prefix) unless prefix.is_a?(Regexp)

      match = prefix.__search(self)
      $~ = match && match.byteoffset(0)[0] == 0 ? match : nil
    end
  end

  def __partition_match(pattern, from_end)
    found = from_end ? rindex(pattern) : pattern.match(self)
    return [$~.pre_match, $~[0], $~.post_match] if found

    from_end ? ["", "", dup] : [dup, "", ""]
  end
end
