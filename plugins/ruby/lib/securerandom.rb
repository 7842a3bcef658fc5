# provides: SecureRandom
module SecureRandom
  ALPHANUMERIC = [*"A".."Z", *"a".."z", *"0".."9"].freeze

  class << self
    def random_bytes(count = nil) = Random.urandom(count || 16).b
    alias bytes random_bytes
    def hex(count = nil) = random_bytes(count).unpack1("H*")
    def base64(count = nil) = Base64.strict_encode64(random_bytes(count))
    def urlsafe_base64(count = nil, padding = false) = Base64.urlsafe_encode64(random_bytes(count), padding: padding)
    def alphanumeric(count = nil) = Array.new(count || 16) { ALPHANUMERIC[below(ALPHANUMERIC.size)] }.join

    def uuid
      raw = Random.urandom(16)
      raw.setbyte(6, (raw.getbyte(6) & 0x0F) | 0x40)
      raw.setbyte(8, (raw.getbyte(8) & 0x3F) | 0x80)
      raw.unpack("H8H4H4H4H12").join("-")
    end

    def random_number(limit = 0)
      return limit.begin + random_number(limit.size) if limit.is_a?(Range)
      return below(limit) if limit.is_a?(Integer) && limit > 0

      below(1 << 53) / (1 << 53).to_f * (limit > 0 ? limit : 1)
    end
    alias rand random_number

    # Drawing again, and not taking a remainder, keeps all numbers equally likely.
    def below(limit)
      bits = (limit - 1).bit_length
      number = limit
      number = Random.urandom((bits + 7) / 8).unpack1("B*")[0, bits].to_i(2) while number >= limit
      number
    end
  end
end
