# provides: IPAddr
# An address is kept as its 4 or 16 bytes, which spares the large integers.
class IPAddr
  include Comparable

  class Error < ArgumentError; end
  class InvalidAddressError < Error; end
  class AddressFamilyError < Error; end
  class InvalidPrefixError < InvalidAddressError; end

  FAMILIES = { 2 => 4, 10 => 16 }.freeze

  attr_reader :prefix

  def self.ntop(bytes) = new_ntoh(bytes).to_s

  def self.new_ntoh(bytes)
    raise AddressFamilyError, "unsupported address family" unless FAMILIES.value?(bytes.bytesize)

    allocate.__hold(bytes.bytes)
  end

  def initialize(text = "::", family = nil)
    text.is_a?(String) ? read(text) : __hold(bytes_of_number(text, family))
  end

  def __hold(bytes, prefix = bytes.size * 8)
    @prefix = prefix
    @bytes = prefix == bytes.size * 8 ? bytes : bytes.zip(mask_bytes(bytes.size)).map { |byte, mask| byte & mask }
    self
  end

  def __bytes = @bytes
  def __last_bytes = @bytes.zip(mask_bytes).map { |byte, mask| byte | (255 - mask) }

  def ipv4? = @bytes.size == 4
  def ipv6? = @bytes.size == 16
  def family = FAMILIES.key(@bytes.size)
  def hton = @bytes.pack("C*")
  def to_i = @bytes.inject(0) { |number, byte| (number * 256) + byte }
  def mask(prefix) = dup.__hold(@bytes, prefix_of(prefix.to_s, @bytes.size * 8))
  def netmask = with(mask_bytes).to_string
  def to_range = with(@bytes)..with(__last_bytes)
  def succ = IPAddr.new(to_i + 1, family)
  def &(other) = with(@bytes.zip(coerce(other).__bytes).map { |a, b| a & b })
  def |(other) = with(@bytes.zip(coerce(other).__bytes).map { |a, b| a | b })
  def ~ = with(@bytes.map { |byte| 255 - byte })
  def hash = [@bytes, prefix].hash
  def eql?(other) = other.is_a?(IPAddr) && self == other && prefix == other.prefix
  def ==(other) = (self <=> other) == 0

  def <=>(other)
    other = coerce(other)
    @bytes <=> other.__bytes if family == other.family
  rescue Error
    nil
  end

  def prefix=(bits)
    __hold(@bytes, prefix_of(bits.to_s, @bytes.size * 8))
  end

  def include?(other)
    other = coerce(other)
    bytes = other.__bytes
    return false if bytes.size != @bytes.size || other.prefix < prefix

    whole, bits = prefix.divmod(8)
    bytes.first(whole) == @bytes.first(whole) && (bits == 0 || bytes[whole] >> (8 - bits) == @bytes[whole] >> (8 - bits))
  end
  alias === include?

  def loopback? = ipv4? ? @bytes[0] == 127 : to_s == "::1"
  def link_local? = ipv4? ? @bytes.first(2) == [169, 254] : @bytes[0] == 0xFE && @bytes[1] & 0xC0 == 0x80
  def ipv4_mapped? = ipv6? && @bytes.first(12) == ([0] * 10) + [255, 255]
  def ipv4_compat? = ipv6? && @bytes.first(12).all?(0) && to_i > 1
  def native = ipv4_mapped? || ipv4_compat? ? with(@bytes.last(4)) : self
  def ipv4_mapped = ipv4? ? with(([0] * 10) + [255, 255] + @bytes) : raise(InvalidAddressError, "not an IPv4 address: #{self}")
  def reverse = ipv4? ? "#{@bytes.reverse.join('.')}.in-addr.arpa" : "#{hton.unpack1('H*').chars.reverse.join('.')}.ip6.arpa"

  def private?
    return @bytes[0] & 0xFE == 0xFC if ipv6?

    @bytes[0] == 10 || (@bytes[0] == 172 && @bytes[1] & 0xF0 == 16) || @bytes.first(2) == [192, 168]
  end

  def to_string = ipv4? ? @bytes.join(".") : hton.unpack("H4" * 8).join(":")
  def inspect = "#<IPAddr: IPv#{ipv4? ? 4 : 6}:#{to_string}/#{netmask}>"

  def to_s
    return to_string if ipv4?
    return "::#{'ffff:' if ipv4_mapped?}#{native}" if ipv4_mapped? || (ipv4_compat? && @bytes[12, 2] != [0, 0])

    text = ":#{hton.unpack('n8').map { |word| word.to_s(16) }.join(':')}:"
    zeros = 8.downto(2).map { |count| ":#{'0:' * count}" }.find { |run| text.include?(run) } or return text[1..-2]
    before, _, after = text.partition(zeros)
    "#{before.delete_prefix(':')}::#{after.chop}"
  end

  private

  def with(bytes) = IPAddr.allocate.__hold(bytes)
  def coerce(other) = other.is_a?(IPAddr) ? other : IPAddr.new(other, family)
  def mask_bytes(size = @bytes.size) = Array.new(size) { |i| (0xFF00 >> (prefix - (i * 8)).clamp(0, 8)) & 0xFF }

  def bytes_of_number(number, family)
    size = FAMILIES[family] or raise AddressFamilyError, family ? "unsupported address family" : "address family must be specified"
    digits = number.to_i.to_s(16)
    raise InvalidAddressError, "invalid address: #{number}" if digits.start_with?("-") || digits.size > size * 2

    [digits.rjust(size * 2, "0")].pack("H*").bytes
  end

  def prefix_of(mask, most)
    if mask.match?(/\A(?:0|[1-9]\d*)\z/)
      return mask.to_i <= most ? mask.to_i : raise(InvalidPrefixError, "invalid length: #{mask}")
    end

    bits = IPAddr.new(mask).hton.unpack1("B*")
    bits.size == most && !bits.include?("01") ? bits.count("1") : raise(InvalidPrefixError, "invalid mask #{mask}")
  end

  def read(text)
    address, mask = text.split("/", 2)
    bytes = read_ipv4(address.to_s) || read_ipv6(address.to_s) or raise InvalidAddressError, "invalid address: #{text}"
    __hold(bytes, mask ? prefix_of(mask, bytes.size * 8) : bytes.size * 8)
  end

  def read_ipv4(text)
    return unless text.match?(/\A(?:(?:0|[1-9]\d{0,2})\.){3}(?:0|[1-9]\d{0,2})\z/)

    bytes = text.split(".").map { |part| part.to_i }
    bytes if bytes.all? { |byte| byte < 256 }
  end

  def read_ipv6(text)
    text = text.delete_prefix("[").delete_suffix("]").partition("%")[0]
    head, _, last = text.rpartition(":")
    dotted = read_ipv4(last)
    text = "#{head}:#{dotted.pack('C*').unpack('H4H4').join(':')}" if dotted
    before, after, extra = text.split("::", -1).map { |half| half.split(":", -1) }
    words = [*before, *after]
    return if extra || !(after ? words.size < 8 : words.size == 8) || !words.all? { |word| word.match?(/\A\h{1,4}\z/) }

    [*before, *(["0"] * (8 - words.size)), *after].map(&:hex).pack("n*").bytes
  end
end

# As in Ruby, the families come with IPAddr. There are no sockets.
class Socket
  AF_INET = 2
  AF_INET6 = 10
end
