# The everyday methods of numbers that mruby lacks. The rest are in lib/core/numeric.rb.
class Integer
  def even? = self % 2 == 0
  def odd? = self % 2 == 1
  def [](bit) = (self >> bit) & 1
end

class Rational
  def floor(places = 0) = places == 0 ? numerator.div(denominator) : Rational((self * (10**places)).floor, 10**places)
  def ceil(places = 0) = -(-self).floor(places)
  def truncate(places = 0) = self < 0 ? ceil(places) : floor(places)
  def round(places = 0) = self < 0 ? -(-self).round(places) : (self + Rational(1, 2 * (10**places))).floor(places)
  def div(other) = (self / other).floor
  def %(other) = self - (other * div(other))
  def divmod(other) = [div(other), self % other]
end
