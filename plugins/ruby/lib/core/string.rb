# provides: __translate __translate_squeezed __selector __squeeze_characters __inspect_bytes to_r id2name sum
class String
  # Expands a set such as "^a-z" to its characters, and whether it is negated.
  def __character_set
    given = chars
    is_negated = given.size > 1 && given[0] == "^"
    given.shift if is_negated
    listed = []
    while (first = given.shift)
      first = given.shift if first == "\\" && ["\\", "-", "^"].include?(given[0])
      next listed << first unless given.size > 1 && given[0] == "-"

      last = given.shift(2)[1]
      raise ArgumentError, "invalid range \"#{first}-#{last}\" in string transliteration" if last.ord < first.ord

      (first.ord..last.ord).each { |code| listed << [code].pack("U") }
    end
    [listed, is_negated]
  end

  def __selector(sets)
    expanded = sets.map(&:__character_set)
    ->(character) { expanded.all? { |listed, is_negated| listed.include?(character) != is_negated } }
  end

  def __translate(from, to)
    listed, is_negated = from.__character_set
    targets = (to.start_with?("^") ? "\\#{to}" : to).__character_set[0]
    chars.map do |character|
      place = listed.rindex(character)
      next place ? character : targets.last if is_negated

      place ? targets[place] || targets.last : character
    end.join
  end

  # mruby's own tr_s takes characters for a run even when others stand between them.
  def __translate_squeezed(from, to)
    return tr(from, to) if to.empty?

    is_chosen = __selector([from])
    last = nil
    chars.zip(tr(from, to).chars).map do |character, translated|
      before = last
      last = is_chosen.call(character) ? translated : nil
      translated unless last && last == before
    end.join
  end

  def __squeeze_characters(sets)
    is_chosen = __selector(sets)
    chars.each_with_object([]) { |character, kept| kept << character unless kept.last == character && is_chosen.call(character) }.join
  end

  def __inspect_bytes
    /\\x(\h\h)|\\./m.__replace(__label == 0 ? __inspect : dump) do |match|
      next match[0] unless match[1]

      "#{__label == 0 && match[1].hex < 32 ? '\u00' : '\x'}#{match[1].upcase}"
    end
  end

  def sum(bits = 16) = bytes.sum & ((1 << bits) - 1)

  def to_r
    match = %r{\A\s*([-+]?\d+)(?:\.(\d+))?(?:/(\d+))?}.__search(self) or return Rational(0, 1)
    Rational("#{match[1]}#{match[2]}".to_i, (10**match[2].to_s.size) * (match[3] || 1).to_i)
  end
end

class Symbol
  alias id2name to_s
end
