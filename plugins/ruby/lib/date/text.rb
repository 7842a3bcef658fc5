module Wasmpipe
  # Reads the fields of a date and time, named as Date._parse names them, from text.
  module DateText
    MONTHS = %w[January February March April May June July August September October November December].freeze
    DAYS = %w[Sunday Monday Tuesday Wednesday Thursday Friday Saturday].freeze
    MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    DAY = "(sun|mon|tue|wed|thu|fri|sat)"
    ZONE = '(?:gmt|utc?)?[-+]\d+(?::\d+){0,2}|[a-z]+\b'
    # Hours east of UTC.
    ZONES = {
      "GMT" => 0, "UT" => 0, "UTC" => 0, "Z" => 0, "WET" => 0, "EST" => -5, "EDT" => -4, "CST" => -6, "CDT" => -5, "MST" => -7, "MDT" => -6,
      "PST" => -8, "PDT" => -7, "AKST" => -9, "AKDT" => -8, "HST" => -10, "AST" => -4, "ADT" => -3, "BRT" => -3, "BST" => 1, "WEST" => 1,
      "CET" => 1, "MET" => 1, "MEZ" => 1, "WAT" => 1, "CEST" => 2, "MEST" => 2, "MESZ" => 2, "EET" => 2, "SAST" => 2, "EEST" => 3, "MSK" => 3,
      "EAT" => 3, "IST" => 5.5, "SGT" => 8, "HKT" => 8, "AWST" => 8, "JST" => 9, "KST" => 9, "ACST" => 9.5, "AEST" => 10, "AEDT" => 11,
      "NZST" => 12, "NZDT" => 13
    }.freeze

    class << self
      def month(name) = MONTHS.index { |known| known[0, 3].casecmp(name[0, 3]) == 0 }&.succ
      def weekday(name) = DAYS.index { |known| known[0, 3].casecmp(name[0, 3]) == 0 }
      def nanoseconds(digits) = digits ? "#{digits}00000000"[0, 9].to_i : 0
      def full_year(year) = year + (year < 69 ? 2000 : 1900)

      # Gives seconds east of UTC, or nil for an unknown name.
      def offset(text)
        match = /([-+])(\d\d?)(?::?(\d\d)(?::?(\d\d))?)?\z/.__search(text) or return ZONES[text.upcase]&.then { |hours| (hours * 3600).to_i }
        ((match[2].to_i * 3600) + (match[3].to_i * 60) + match[4].to_i) * (match[1] == "-" ? -1 : 1)
      end

      # The same, but true for the spellings that make a Time UTC.
      def zone(text) = %w[Z UTC -00:00 -0000 -00].include?(text.upcase) || offset(text)

      def with_month_and_day(fields, this_year)
        days = day_number(fields, fields[:year] || fields[:cwyear] || this_year) or return fields
        date = Time.__at(days * 86_400, 0).utc
        fields.merge(year: date.year, mon: date.month, mday: date.day)
      end

      def day_number(fields, year)
        return Time.__days(year, 1, 1) + fields[:yday] - 1 if fields[:yday] && !fields[:mon]
        return unless fields[:cweek] && !fields[:mon]

        fourth = Time.__days(year, 1, 4)
        fourth - ((fourth + 3) % 7) + ((fields[:cweek] - 1) * 7) + (((fields[:wday] || 1) - 1) % 7)
      end

      def guess(text)
        raise TypeError, "no implicit conversion of #{text.nil? ? 'nil' : text.class} into String" unless text.is_a?(String)
        raise ArgumentError, "string length (#{text.size}) exceeds the limit 128" if text.size > 128

        read_usual(text) || Guess.new(text).fields
      end

      # Most logs have this form, which one search can read.
      def read_usual(text)
        match = /\A(\d{4})-(\d\d)-(\d\d)[T ](\d\d):(\d\d):(\d\d)(?:[.,](\d+))? ?(Z|[-+]\d\d:?\d\d)?\z/.__search(text) or return
        year, month, day, hour, minute, second, fraction, zone = match.captures
        {
          year: year.to_i, mon: month.to_i, mday: day.to_i, hour: hour.to_i, min: minute.to_i, sec: second.to_i,
          nanoseconds: nanoseconds(fraction), zone: zone, offset: zone && offset(zone)
        }
      end

      def read(text, format, allows_more = false) = Format.of(format).read(text, allows_more)
    end

    # Takes the clock out of the text, and then the first form of date that fits.
    class Guess
      attr_reader :fields

      CLOCK = /(\d+):(\d+)(?::(\d+)(?:[.,](\d+))?)?(?:\s*([ap])(?:m\b|\.m\.))?(?:\s*(#{ZONE}))?/i
      HOUR = /(\d+)()()()\s*([ap])(?:m\b|\.m\.)(?:\s*(#{ZONE}))?/i
      # The colon before an access log's clock belongs to neither part.
      ACCESS_LOG = %r{(\d+/[a-z]{3}/\d{4}):}i
      WEEKDAY = /\b#{DAY}[a-z]*/i
      DAY_FIRST = %r{(\d+)(?:st|nd|rd|th)?[-/.\s]*#{MONTH}[a-z]*(?:[-/.,\s]*(\d+))?}i
      MONTH_FIRST = %r{\b#{MONTH}[a-z]*(?:[-/.\s]*(\d+)(?:st|nd|rd|th)?(?:[-/,\s]+(\d+))?)?}i
      DIGITS = /(\d{2,14})(?:\s*t?\s*(\d{2,6})?(?:[.,](\d+))?)?(?:\s*(z\b|[-+]\d{1,4}\b))?/i

      def initialize(text)
        @text = ACCESS_LOG.__replace(text) { |match| "#{match[1]} " }
        @fields = {}
        cut(WEEKDAY) { |name| @fields[:wday] = DateText.weekday(name) }
        cut(CLOCK) { |*parts| clock(*parts) } || cut(HOUR) { |*parts| clock(*parts) }
        date
        @fields[:offset] = DateText.offset(@fields[:zone]) if @fields[:zone]
        @fields.compact!
      end

      def cut(pattern)
        match = pattern.__search(@text) or return false
        @text = "#{match.pre_match} #{match.post_match}"
        yield(*match.captures)
        true
      end

      def clock(hour, minute, second, fraction, half, zone)
        hour = half ? (hour.to_i % 12) + (half.casecmp("p") == 0 ? 12 : 0) : hour.to_i
        @fields.update(hour: hour, min: minute&.to_i, sec: second&.to_i, nanoseconds: fraction && DateText.nanoseconds(fraction), zone: zone)
      end

      def date
        cut(DAY_FIRST) { |day, month, year| order(year, DateText.month(month), day) } ||
          cut(MONTH_FIRST) { |month, day, year| order(year, DateText.month(month), day) } ||
          cut(/(\d+)-(\d+)-(\d+)/) { |year, month, day| order(year, month.to_i, day) } ||
          cut(%r{(\d+)/\s*(\d+)(?:\D\s*(\d+))?}) { |*parts| slashed(*parts) } ||
          cut(/(\d+)\.\s*(\d+)\.\s*(\d+)/) { |year, month, day| order(year, month.to_i, day) } ||
          cut(/\b(\d{4})-?w(\d\d)(?:-?(\d))?/i) { |year, week, day| @fields.update(cwyear: year.to_i, cweek: week.to_i, wday: day&.to_i) } ||
          cut(/\b(\d{4})-(\d{3})\b/) { |year, day| @fields.update(year: year.to_i, yday: day.to_i) } ||
          cut(DIGITS) { |*parts| packed(*parts) }
      end

      def slashed(first, second, third)
        return order(third, first.to_i, second) if !third && first.size <= 2

        order(first, second.to_i, third)
      end

      # More than two digits can only be the year.
      def order(year, month, day)
        year, day = day, year if day && day.size > 2
        @fields.update(year: year && (year.size > 2 ? year.to_i : DateText.full_year(year.to_i)), mon: month, mday: day&.to_i)
      end

      def packed(digits, time, fraction, zone)
        case digits.size
        when 2 then @fields[:mday] = digits.to_i
        when 3 then @fields[:yday] = digits.to_i
        when 4 then order(nil, digits[0, 2].to_i, digits[2, 2])
        when 5, 7 then @fields.update(year: digits.size == 5 ? DateText.full_year(digits[0, 2].to_i) : digits[0, 4].to_i, yday: digits[-3, 3].to_i)
        when 6 then order(digits[0, 2], digits[2, 2].to_i, digits[4, 2])
        when 8, 10, 12, 14
          order(digits[0, 4], digits[4, 2].to_i, digits[6, 2])
          time = digits[8..] if digits.size > 8
        end
        clock(time[0, 2], time[2, 2], time[4, 2], fraction, nil, zone) if time
      end
    end

    # A format of strptime, as one regular expression with a group for each directive.
    class Format
      SHORTHANDS = {
        "c" => "%a %b %e %H:%M:%S %Y", "D" => "%m/%d/%y", "x" => "%m/%d/%y", "F" => "%Y-%m-%d", "T" => "%H:%M:%S", "X" => "%H:%M:%S",
        "R" => "%H:%M", "r" => "%I:%M:%S %p", "v" => "%e-%b-%Y", "+" => "%a %b %e %H:%M:%S %Z %Y", "n" => " ", "t" => " "
      }.freeze
      # The field of each plain number, its digits and its range.
      NUMBERS = {
        "m" => [:mon, 2, 1..12], "d" => [:mday, 2, 1..31], "e" => [:mday, 2, 1..31], "j" => [:yday, 3, 1..366], "H" => [:hour, 2, 0..24],
        "k" => [:hour, 2, 0..24], "I" => [:hour, 2, 1..12], "l" => [:hour, 2, 1..12], "M" => [:min, 2, 0..59], "S" => [:sec, 2, 0..60],
        "y" => [:short_year, 2, 0..99], "C" => [:century, 2, 0..99], "V" => [:cweek, 2, 1..53], "u" => [:wday, 1, 1..7], "w" => [:wday, 1, 0..6]
      }.freeze
      DIRECTIVE = /%[-0^#_:]*\d*(.)|\s+|./m

      @compiled = {}

      def self.of(format)
        @compiled.clear if @compiled.size >= 100
        @compiled[format] ||= new(format)
      end

      def initialize(format)
        @letters = []
        format = DIRECTIVE.__replace(format) { |match| SHORTHANDS[match[1]] || match[0] }
        source = DIRECTIVE.__replace(format) do |match|
          next match[0].strip.empty? ? '\s*' : Regexp.escape(match[1] || match[0]) if match[1].nil? || match[1] == "%"

          @letters << match[1]
          "((?>#{pattern(match[1], match.post_match.match?(/\A(?:\d|%[-0^#_]*\d*[CdeGHIjkLlMmNQSsuVwYy])/))}))"
        end
        @pattern = Regexp.new("\\A#{source}", Regexp::IGNORECASE)
      end

      def pattern(letter, precedes_number)
        return "#{' ?' if 'deHkIl'.include?(letter)}\\d{1,#{NUMBERS[letter][1]}}" if NUMBERS[letter]

        case letter
        when "Y", "G" then precedes_number ? '[-+]?\d{1,4}' : '[-+]?\d+'
        when "L", "N" then precedes_number ? "\\d{1,#{letter == 'L' ? 3 : 9}}" : '\d+'
        when "s", "Q" then '-?\d+'
        when "b", "B", "h" then (MONTHS + MONTHS.map { |name| name[0, 3] }).join("|")
        when "a", "A" then (DAYS + DAYS.map { |name| name[0, 3] }).join("|")
        when "p", "P" then '[ap](?:m|\.m\.)'
        when "z", "Z" then ZONE
        else raise ArgumentError, "strptime has no directive %#{letter}"
        end
      end

      def read(text, allows_more)
        match = @pattern.__search(text)
        return unless match && (allows_more || match.post_match.empty?)

        fields = {}
        return unless @letters.zip(match.captures).all? { |letter, part| assign(fields, letter, part) }

        short_year, century, is_afternoon = %i[short_year century afternoon].map { |name| fields.delete(name) }
        fields[:year] = century ? (century * 100) + short_year.to_i : DateText.full_year(short_year) if short_year || century
        fields[:hour] = (fields[:hour] % 12) + (is_afternoon ? 12 : 0) if fields[:hour] && !is_afternoon.nil?
        fields
      end

      def assign(fields, letter, part)
        name, _, range = NUMBERS[letter]
        return range.cover?(fields[name] = part.to_i) if name

        case letter
        when "Y" then fields[:year] = part.to_i
        when "G" then fields[:cwyear] = part.to_i
        when "L", "N" then fields[:nanoseconds] = DateText.nanoseconds(part)
        when "s" then fields[:seconds] = part.to_i
        when "Q" then fields.update(seconds: part.to_i / 1000, nanoseconds: part.to_i % 1000 * 1_000_000)
        when "b", "B", "h" then fields[:mon] = DateText.month(part)
        when "a", "A" then fields[:wday] = DateText.weekday(part)
        when "p", "P" then fields.update(afternoon: part.downcase.start_with?("p"))
        else fields.update(zone: part, offset: DateText.offset(part))
        end
      end
    end
  end
end
