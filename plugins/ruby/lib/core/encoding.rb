# provides: Encoding EncodingError encoding force_encoding encode encode! b scrub scrub! __valid_as_labelled?
class EncodingError < StandardError; end

# A string is bytes with a label, which only the methods of this file and those that count characters heed.
class Encoding
  class CompatibilityError < EncodingError; end
  class ConverterNotFoundError < EncodingError; end
  class InvalidByteSequenceError < EncodingError; end
  class UndefinedConversionError < EncodingError; end

  attr_reader :name, :names, :label
  alias to_s name

  def initialize(names, label)
    @names = names
    @name = names[0]
    @label = label
  end

  def inspect = "#<Encoding:#{name}>"

  # A string has room for 32 labels.
  LIST = %w[
    UTF-8 ASCII-8BIT,BINARY US-ASCII,ASCII ISO-8859-1,ISO8859-1 UTF-16LE UTF-16BE UTF-16 ISO-8859-2 ISO-8859-5 ISO-8859-7
    ISO-8859-9 ISO-8859-15 Windows-1250,CP1250 Windows-1251,CP1251 Windows-1252,CP1252 Windows-1253,CP1253 Windows-1254,CP1254
    Windows-1255,CP1255 Windows-1256,CP1256 Windows-1257,CP1257 KOI8-R IBM866,CP866
    Shift_JIS Windows-31J,CP932,SJIS EUC-JP EUC-KR GBK,CP936 GB2312 GB18030 Big5
  ].each_with_index.map { |names, label| new(names.split(","), label) }.freeze
  LIST.each { |encoding| encoding.names.each { |name| const_set(name.upcase.tr("-", "_"), encoding) } }
  Windows_1252 = WINDOWS_1252
  Shift_JIS = SHIFT_JIS

  def self.list = LIST
  def self.default_external = UTF_8
  def self.default_internal = nil

  def self.find(name)
    return name if name.is_a?(Encoding)

    LIST.find { |encoding| encoding.names.any? { |known| known.casecmp(name) == 0 } } or raise ArgumentError, "unknown encoding name - #{name}"
  end

  # Gives the bytes as UTF-8. The block replaces what is :invalid or :undef.
  def __decode(bytes)
    case self
    when UTF_8 then bytes.dup.__relabel(0).scrub { |bad| yield :invalid, bad }
    when ISO_8859_1 then bytes.bytes.pack("U*")
    when BINARY, ASCII then bytes.bytes.map { |byte| byte < 128 ? byte.chr : yield(self == ASCII ? :invalid : :undef, byte.chr) }.join
    else Wasmpipe.call("text.decode", name, Wasmpipe.bytes(bytes))[0].__each_replaced { yield :invalid, bytes }
    end
  end

  # Gives nil for a character that this encoding lacks.
  def __encode(character)
    code = character.ord
    case self
    when UTF_16LE, UTF_16BE, UTF_16
      units = code < 0x10000 ? [code] : [0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF)]
      units.pack(self == UTF_16LE ? "v*" : "n*")
    else code < 128 ? character : __upper_half[character]
    end
  end

  def __upper_half
    raise ConverterNotFoundError, "code converter not found (UTF-8 to #{name})" if label >= SHIFT_JIS.label

    @upper_half ||= (128..255).to_h { |byte| [__decode([byte].pack("C")) { "" }, [byte].pack("C")] }
  end
end

class String
  def encoding = Encoding::LIST[__label]
  def force_encoding(name) = __relabel(Encoding.find(name).label)
  def b = dup.force_encoding(Encoding::BINARY)
  def encode!(*arguments, **options) = encode(*arguments, **options).then { |text| replace(text).__relabel(text.__label) }
  def scrub!(replacement = nil, &block) = replace(scrub(replacement, &block))
  def __valid_as_labelled? = encoding != Encoding::ASCII || ascii_only?
  def __each_replaced(&block) = /\uFFFD/.__replace(self, &block)

  def scrub(replacement = nil)
    return dup.__relabel(__label) if __label != 0

    result = ""
    from = 0
    while (bad = __bad_byte(from))
      size = __broken_size(bad)
      result << byteslice(from, bad - from) << (replacement || (block_given? ? yield(byteslice(bad, size)) : "\uFFFD"))
      from = bad + size
    end
    result << byteslice(from, bytesize - from)
  end

  # A character that was cut short counts as one fault.
  def __broken_size(start)
    first = getbyte(start)
    second = { 0xE0 => 0xA0..0xBF, 0xED => 0x80..0x9F, 0xF0 => 0x90..0xBF, 0xF4 => 0x80..0x8F }[first] || (0x80..0xBF)
    return 1 unless first.between?(0xE0, 0xF4) && second.cover?(getbyte(start + 1) || 0)

    first >= 0xF0 && (getbyte(start + 2) || 0) & 0xC0 == 0x80 ? 3 : 2
  end

  def encode(to = Encoding::UTF_8, from = encoding, **options)
    to, from = [to, from].map do |name|
      Encoding.find(name)
    rescue ArgumentError
      raise Encoding::ConverterNotFoundError, "code converter not found (#{from} to #{to})"
    end
    return dup.__relabel(to.label) if to == from && options[:invalid] != :replace

    mark = options[:replace] || (to.name.start_with?("UTF") ? "\uFFFD" : "?")
    text = from.__decode(self) do |fault, bytes|
      next mark if options[fault] == :replace

      raise fault == :invalid ? Encoding::InvalidByteSequenceError : Encoding::UndefinedConversionError, "#{bytes.dump} from #{from} to #{to}"
    end
    to == Encoding::UTF_8 ? text : text.__encoded_as(to, options[:undef] == :replace && mark).__relabel(to.label)
  end

  def __encoded_as(target, mark)
    (target == Encoding::UTF_16 ? "\uFEFF#{self}" : self).chars.map do |character|
      target.__encode(character) || mark or raise Encoding::UndefinedConversionError, format("U+%04X from UTF-8 to %s", character.ord, target)
    end.join
  end
end
