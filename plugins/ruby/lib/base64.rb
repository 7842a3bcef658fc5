# provides: Base64
module Base64
  def encode64(bytes) = [bytes].pack("m")
  def strict_encode64(bytes) = [bytes].pack("m0")

  # Other characters are skipped, and the padding may be missing.
  def decode64(text)
    digits = (text.split("=", 2)[0] || "").b.delete("^A-Za-z0-9+/")
    digits.chop! if digits.size % 4 == 1
    (digits + ("=" * (-digits.size % 4))).unpack1("m").b
  end

  def strict_decode64(text)
    bytes = decode64(text)
    strict_encode64(bytes) == text ? bytes : raise(ArgumentError, "invalid base64")
  end

  def urlsafe_encode64(bytes, padding: true)
    text = strict_encode64(bytes).tr("+/", "-_")
    padding ? text : text.delete("=")
  end

  def urlsafe_decode64(text)
    text += "=" * (-text.size % 4) unless text.end_with?("=")
    strict_decode64(text.tr("-_", "+/"))
  end

  extend self
end
