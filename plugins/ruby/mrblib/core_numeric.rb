# The everyday methods of numbers that mruby lacks or gets wrong. The rest are in lib/core/numeric.rb.
class Numeric
  def dup = self
  def clone(**) = self
end

module Comparable
  def clamp(least, most = nil)
    return clamp(least.begin, least.end) if least.is_a?(Range)
    raise ArgumentError, "min argument must be smaller than max argument" if least && most && least > most

    least && self < least ? least : most && self > most ? most : self
  end
end

class Float
  def div(other) = other == 0 ? raise(ZeroDivisionError, "divided by 0") : (self / other).floor
end

class Integer
  def div(other) = other.is_a?(Float) ? to_f.div(other) : (self / other).floor
  def floor(places = 0) = places >= 0 ? self : self - (self % (10**-places))
  def ceil(places = 0) = places >= 0 ? self : -(-self).floor(places)
  def round(places = 0) = places >= 0 ? self : self < 0 ? -(-self).round(places) : (self + ((10**-places) / 2)).floor(places)
  def to_r = Rational(self, 1)
  def even? = self % 2 == 0
  def odd? = self % 2 == 1
  def [](bit) = (self >> bit) & 1
end

class Rational
  alias __times *

  # The parts have 64 bits, so they are reduced before they are multiplied.
  def *(other)
    return __times(other) unless other.is_a?(Integer)

    factor = Rational(other, denominator)
    Rational(numerator * factor.numerator, factor.denominator)
  end

  def floor(places = 0) = places == 0 ? numerator.div(denominator) : Rational((self * (10**places)).floor, 10**places)
  def ceil(places = 0) = -(-self).floor(places)
  def truncate(places = 0) = self < 0 ? ceil(places) : floor(places)
  def round(places = 0) = self < 0 ? -(-self).round(places) : (self + Rational(1, 2 * (10**places))).floor(places)
  def div(other) = (self / other).floor
  def %(other) = self - (other * div(other))
  def divmod(other) = [div(other), self % other]
end

[Random, Random.singleton_class].each do |source|
  source.class_eval do
    alias_method :__rand, :rand

    def rand(limit = nil)
      return limit ? __rand(limit) : __rand unless limit.is_a?(Range)

      limit.begin + (limit.begin.is_a?(Integer) && limit.end.is_a?(Integer) ? __rand(limit.size) : __rand * (limit.end - limit.begin))
    end
  end
end
