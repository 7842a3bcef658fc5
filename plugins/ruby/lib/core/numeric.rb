# provides: fdiv pred ord bit_length gcd lcm integer? magnitude abs2 real? numerator denominator coerce to_int sqrt __round_half
class Numeric
  def fdiv(other) = to_f / other.to_f
  def integer? = is_a?(Integer)
  def real? = true
  def magnitude = abs
  def abs2 = self * self
  def to_int = to_i
  def coerce(other) = integer? && other.integer? ? [other, self] : [other.to_f, to_f]
end

class Integer
  def self.sqrt(number)
    raise Math::DomainError, 'Numerical argument is out of domain - "isqrt"' if number < 0

    root = number
    root = (root + (number / root)) / 2 while root * root > number
    root
  end

  def pred = self - 1
  def ord = self
  def numerator = self
  def denominator = 1
  def bit_length = self == 0 || self == -1 ? 0 : (self < 0 ? -self - 1 : self).to_s(2).size
  def gcd(other) = other == 0 ? abs : other.gcd(self % other)
  def lcm(other) = self == 0 || other == 0 ? 0 : (self / gcd(other) * other).abs
end

class Float
  def __round_half(places, options)
    places, options = 0, places if places.is_a?(Hash)
    away = round(places)
    toward = self < 0 ? ceil(places) : floor(places)
    return away unless ((away + toward) / 2.0).round(places + 1) == self

    case options[:half]&.to_sym
    when :up, nil then away
    when :down then toward
    when :even then (away * (10.0**places)).round.even? ? away : toward
    else raise ArgumentError, "invalid rounding mode: #{options[:half]}"
    end
  end
end
