# provides: Date DateTime to_date to_datetime
require "time"

# A Date is a Time at midnight UTC, and a DateTime one with a fixed offset. The calendar is Gregorian for all years.
class Date
  include Comparable

  class Error < ArgumentError; end

  MONTHNAMES = [nil, *Wasmpipe::DateText::MONTHS].freeze
  ABBR_MONTHNAMES = MONTHNAMES.map { |name| name && name[0, 3] }.freeze
  DAYNAMES = Wasmpipe::DateText::DAYS
  ABBR_DAYNAMES = DAYNAMES.map { |name| name[0, 3] }.freeze
  JULIAN_DAY_OF_1970 = 2_440_588

  class << self
    def civil(*parts) = new(*parts)
    def today = Time.now.to_date
    def leap?(year) = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
    alias gregorian_leap? leap?
    def jd(day) = new(1970, 1, 1) + (day - JULIAN_DAY_OF_1970)
    def ordinal(year, day = 1) = new(year, 1, 1) + (day - 1)
    def commercial(year, week = 1, day = 1) = __from_fields(cwyear: year, cweek: week, wday: day)
    def parse(text, _completes_year = true) = __from_fields(Wasmpipe::DateText.guess(text))
    def strptime(text, format = self == Date ? "%F" : "%FT%T%z") = __from_fields(Wasmpipe::DateText.read(text, format) || {})
    def iso8601(text) = text.to_s.match?(/\A\s*\d{4}(?:-?\d\d-?\d\d|-\d{3}|-?W\d\d-?\d)(?:T[\d:.,]+(?:Z|[-+][\d:]+)?)?\s*\z/i) ? parse(text) : invalid
    alias rfc3339 iso8601
    alias xmlschema iso8601
    def rfc2822(text) = parse(text)
    alias httpdate rfc2822

    def valid_date?(year, month, day)
      [year, month, day].all?(Integer) && month.abs.between?(1, 12) && day.abs.between?(1, __days_in(year, month < 0 ? month + 13 : month))
    end
    alias valid_civil? valid_date?

    def __days_in(year, month) = month == 12 ? 31 : Time.__days(year, month + 1, 1) - Time.__days(year, month, 1)
    def __of(time) = allocate.__hold(time)

    def __from_fields(fields)
      invalid if (fields.keys - %i[zone offset]).empty?
      offset = fields[:offset] || 0
      return __of(Time.__at(fields[:seconds], fields[:nanoseconds] || 0).__set_zone(offset)) if fields[:seconds]

      now = Time.now
      fields = Wasmpipe::DateText.with_month_and_day(fields, now.year)
      year, month, day = fields.values_at(:year, :mon, :mday)
      parts = [year || now.year, month || (year ? 1 : now.month), day || (year || month ? 1 : now.day)]
      return new(*parts) if self == Date

      clock = fields.values_at(:hour, :min, :sec).map(&:to_i)
      new(*parts, clock[0], clock[1], [clock[2], 59].min + Rational(fields[:nanoseconds] || 0, 1_000_000_000), Rational(offset, 86_400))
    end

    def invalid = raise(Error, "invalid date")
  end

  def initialize(year = -4712, month = 1, day = 1)
    Date.invalid unless Date.valid_date?(year, month, day)
    month += 13 if month < 0
    day += Date.__days_in(year, month) + 1 if day < 0
    @time = Time.__at(Time.__days(year, month, day) * 86_400, 0).__set_zone(0)
  end

  def __hold(time)
    @time = Time.__at(__day_number(time) * 86_400, 0).__set_zone(0)
    self
  end

  def __time = @time
  def __day_number(time = @time) = (time.to_i + time.utc_offset) / 86_400

  %i[year month mon day mday wday yday sunday? monday? tuesday? wednesday? thursday? friday? saturday? ctime asctime httpdate].each do |name|
    define_method(name) { @time.__send__(name) }
  end

  def jd = __day_number + JULIAN_DAY_OF_1970
  def mjd = jd - 2_400_001
  def ajd = self - Date.jd(0) - Rational(1, 2)
  def cwday = wday == 0 ? 7 : wday
  def cweek = @time.strftime("%V").to_i
  def cwyear = @time.strftime("%G").to_i
  def leap? = Date.leap?(year)

  def +(other)
    raise TypeError, "expected numeric" unless other.is_a?(Numeric)

    seconds = other.is_a?(Float) ? Rational((other * 86_400e6).round, 1_000_000) : other * 86_400
    self.class.__of(@time + seconds)
  end

  def -(other)
    return self + -other if other.is_a?(Numeric)
    raise TypeError, "expected numeric or date" unless other.is_a?(Date)

    Rational(@time.to_i - other.__time.to_i, 86_400) + Rational(@time.nsec - other.__time.nsec, 86_400_000_000_000)
  end

  def >>(other)
    new_year, new_month = ((year * 12) + month - 1 + other).divmod(12)
    self + (Time.__days(new_year, new_month + 1, [day, Date.__days_in(new_year, new_month + 1)].min) - __day_number)
  end

  def <<(other) = self >> -other
  def next_day(count = 1) = self + count
  def prev_day(count = 1) = self - count
  def next_month(count = 1) = self >> count
  def prev_month(count = 1) = self << count
  def next_year(count = 1) = self >> (count * 12)
  def prev_year(count = 1) = self << (count * 12)
  def succ = self + 1
  alias next succ
  def upto(last, &block) = step(last, 1, &block)
  def downto(last, &block) = step(last, -1, &block)

  def step(last, days = 1)
    return to_enum(:step, last, days) unless block_given?

    0.upto(((last - self) / days).floor) { |i| yield self + (i * days) }
    self
  end

  def <=>(other) = other.is_a?(Date) ? @time <=> other.__time : nil
  def ===(other) = other.is_a?(Date) && jd == other.jd
  def eql?(other) = self == other
  def hash = @time.hash

  def strftime(format = "%F")
    own = { "Q" => ((@time.to_i * 1000) + (@time.nsec / 1_000_000)).to_s, "Z" => "%:z", "+" => "%a %b %e %H:%M:%S %:z %Y" }
    @time.strftime(format.match?(/%[QZ+]/) ? /%(.)/.__replace(format) { |match| own[match[1]] || match[0] } : format)
  end

  def iso8601 = strftime("%F")
  def xmlschema(*digits) = iso8601(*digits)
  def to_s = iso8601
  def rfc3339 = strftime("%FT%T%:z")
  def rfc2822 = strftime("%a, %-d %b %Y %T %z")
  def inspect = "#<#{self.class}: #{self}>"
  def to_date = Date.__of(@time)
  def to_datetime = DateTime.__of(@time)
  def to_time = Time.local(year, month, day)
end

class DateTime < Date
  def self.now = Time.now.to_datetime

  def initialize(year = -4712, month = 1, day = 1, hour = 0, minute = 0, second = 0, offset = 0)
    super(year, month, day)
    Date.invalid unless hour.between?(0, 24) && minute.between?(0, 59) && second >= 0 && second < 60
    offset = __seconds_of(offset)
    @time = (@time + ((hour * 3600) + (minute * 60) - offset) + second).__set_zone(offset)
  end

  def __hold(time)
    @time = time.dup.__set_zone(time.utc_offset)
    self
  end

  def __seconds_of(offset) = offset.is_a?(String) ? Wasmpipe::DateText.offset(offset) || 0 : (offset * 86_400).round

  def hour = @time.hour
  def min = @time.min
  def sec = @time.sec
  def sec_fraction = Rational(@time.nsec, 1_000_000_000)
  alias minute min
  alias second sec
  alias second_fraction sec_fraction
  def offset = Rational(@time.utc_offset, 86_400)
  def zone = strftime("%:z")
  def new_offset(offset = 0) = DateTime.__of(@time.dup.__set_zone(__seconds_of(offset)))
  def strftime(format = "%FT%T%:z") = super(format)
  def iso8601(digits = 0) = @time.iso8601(digits)
  alias rfc3339 iso8601
  def to_time = @time.dup
end

class Time
  def to_date = Date.__of(self)
  def to_datetime = DateTime.__of(self)
end
