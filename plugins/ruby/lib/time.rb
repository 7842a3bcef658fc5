# provides: parse strptime local mktime rfc2822 rfc822 httpdate ctime asctime __read_iso8601 __from_parts __zone __with_nanoseconds
# provides: sunday? monday? tuesday? wednesday? thursday? friday? saturday?
require "date/text"

class Time
  # Unlike DateTime, Time takes any other zone for the local one.
  KNOWN_ZONE = /\A(?:[-+]|(?:Z|UTC?|GMT|[ECMP][SD]T)\z)/i

  class << self
    def local(*parts) = __from_parts(parts, nil)
    alias mktime local

    def parse(text, now = self.now)
      fields = Wasmpipe::DateText.guess(text)
      raise ArgumentError, "no time information in #{text.inspect}" if (fields.keys - %i[zone offset wday]).empty?

      __from_fields(fields, now)
    end

    def strptime(text, format, now = self.now)
      fields = Wasmpipe::DateText.read(text, format, true) or raise ArgumentError, "invalid date or strptime format - `#{text}' `#{format}'"
      __from_fields(fields, now)
    end

    def rfc2822(text)
      form = /\A\s*(?:[a-z]{3}\s*,\s*)?\d\d?\s+[a-z]{3}\s+\d{2,}\s+\d\d:\d\d(?::\d\d)?\s+(?:[-+]\d{4}|[a-z]{1,3})/i
      form.match?(text) ? parse(text) : raise(ArgumentError, "not RFC 2822 compliant date: #{text.inspect}")
    end
    alias rfc822 rfc2822

    def httpdate(text)
      form = /\A\s*[a-z]+,? .* \d\d:\d\d:\d\d (?:GMT|\d{4})\s*\z/i
      form.match?(text) ? parse("#{text} GMT").utc : raise(ArgumentError, "not RFC 2616 compliant date: #{text.inspect}")
    end

    def __read_iso8601(text)
      match = /\A\s*(-?\d+)-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?(Z|[-+]\d\d(?::?\d\d)?)?\s*\z/i.__search(text)
      raise ArgumentError, "invalid xmlschema format: #{text.inspect}" unless match

      zone = match[8] && Wasmpipe::DateText.zone(match[8])
      __from_parts(match[1, 6].map(&:to_i), zone, Wasmpipe::DateText.nanoseconds(match[7]))
    end

    # Turns what a caller wrote into what __set_zone takes.
    def __zone(given)
      return given.to_i unless given.is_a?(String)
      return true if ["UTC", "Z", "-00:00"].include?(given)

      given.match?(/\A[-+]\d\d(?::?[0-5]\d){0,2}\z/) ? Wasmpipe::DateText.offset(given) : given
    end

    def __from_parts(parts, zone, nanoseconds = 0)
      year, month, day, hour, minute, second, microseconds = parts
      month = Wasmpipe::DateText.month(month) || month if month.is_a?(String)
      year, month, day, hour, minute = [year, month || 1, day || 1, hour || 0, minute || 0].map { |part| __whole(part) }
      second = second.is_a?(String) ? __whole(second) : second || 0
      raise ArgumentError, "argument out of range" unless hour.between?(0, 24) && minute.between?(0, 59) && second >= 0 && second < 61

      clock = (__days(year, month, day) * 86_400) + (hour * 3600) + (minute * 60)
      __at(clock - __offset_when_showing(clock, zone), nanoseconds + ((microseconds || 0) * 1000).to_i).+(second).__set_zone(zone)
    end

    def __whole(part) = part.is_a?(Integer) ? part : Integer(part, part.is_a?(String) ? 10 : nil)

    # A time that a change of clocks repeats or skips has the offset from before the change.
    def __offset_when_showing(clock, zone)
      return 0 if zone == true
      return zone if zone.is_a?(Integer)

      offset_at = ->(seconds) { __at(seconds, 0).__set_zone(zone).utc_offset }
      before = offset_at.call(clock - 86_400)
      after = offset_at.call(clock - before)
      after != before && offset_at.call(clock - after) == after ? after : before
    end

    # Parts that are larger than any given come from now.
    def __from_fields(fields, now)
      zone = Wasmpipe::DateText.zone(fields[:zone]) if fields[:zone]&.match?(KNOWN_ZONE)
      return __at(fields[:seconds], fields[:nanoseconds] || 0).__set_zone(zone) if fields[:seconds]

      now = now.to_time.dup.__set_zone(zone) unless fields[:year]
      fields = Wasmpipe::DateText.with_month_and_day(fields, fields[:year] || now.year)
      parts = fields.values_at(:year, :mon, :mday, :hour, :min, :sec)
      %i[year month day hour min sec].each_with_index do |name, i|
        break if parts[i]

        parts[i] = now.__send__(name)
      end
      __from_parts(parts, zone, fields[:nanoseconds] || 0)
    end
  end

  def rfc2822 = strftime("%a, %d %b %Y %T #{utc? ? '-0000' : '%z'}")
  alias rfc822 rfc2822
  def httpdate = getutc.strftime("%a, %d %b %Y %T GMT")
  def ctime = strftime("%c")
  alias asctime ctime

  def __with_nanoseconds(nanoseconds)
    Time.__at(to_i, nanoseconds).__set_zone(utc? || (zone ? nil : utc_offset))
  end

  Wasmpipe::DateText::DAYS.each_with_index { |name, number| define_method(:"#{name.downcase}?") { wday == number } }
end
