# The part of Time that timestamps need. Parsing, and times made from their parts, are in lib/time.rb.
class Time
  include Comparable

  UNITS = { millisecond: 1_000_000, usec: 1000, microsecond: 1000, nsec: 1, nanosecond: 1 }.freeze

  def self.__now_with(options) = options[:in] ? now.localtime(options[:in]) : now
  def self.iso8601(text) = __read_utc(text) || __read_iso8601(text)
  def self.xmlschema(text) = iso8601(text)

  def self.at(seconds, part = 0, unit = :usec, **options)
    time = __at(seconds, (part * (UNITS[unit] or raise ArgumentError, "unexpected unit: #{unit}")).to_i)
    options[:in] ? time.localtime(options[:in]) : time
  end

  def initialize(*parts, **options)
    zone = parts[6] || options[:in]
    initialize_copy(parts.empty? ? Time.now(in: zone) : Time.__from_parts(parts.first(6), zone && Time.__zone(zone)))
  end

  def utc = __set_zone(true)
  def localtime(zone = nil) = __set_zone(zone && Time.__zone(zone))
  def getutc = dup.utc
  def getlocal(zone = nil) = dup.localtime(zone)
  def usec = nsec / 1000
  def to_time = self
  def eql?(other) = other.is_a?(Time) && self == other
  def hash = [to_i, nsec].hash
  def iso8601(digits = 0) = strftime("%Y-%m-%dT%H:%M:%S#{".%#{digits}N" if digits > 0}#{utc? ? 'Z' : '%:z'}")
  def to_s = strftime(utc? ? "%Y-%m-%d %H:%M:%S UTC" : "%Y-%m-%d %H:%M:%S %z")

  def inspect
    fraction = nsec == 0 ? "" : strftime(".%N")
    fraction.chop! while fraction.end_with?("0")
    strftime("%Y-%m-%d %H:%M:%S#{fraction} #{utc? ? 'UTC' : '%z'}")
  end

  alias gmtime utc
  alias getgm getutc
  alias xmlschema iso8601
  alias mon month
  alias mday day
  alias gmt? utc?
  alias isdst dst?
  alias gmt_offset utc_offset
  alias gmtoff utc_offset
  alias tv_sec to_i
  alias tv_usec usec
  alias tv_nsec nsec
  def to_a = [sec, min, hour, day, month, year, wday, yday, dst?, zone]
  def to_r = to_i + subsec
  def subsec = nsec == 0 ? 0 : Rational(nsec, 1_000_000_000)
  def floor(digits = 0) = __with_nanoseconds(nsec.floor(digits - 9))
  def ceil(digits = 0) = __with_nanoseconds(nsec.ceil(digits - 9))
  def round(digits = 0) = __with_nanoseconds(nsec.round(digits - 9))

  def self.utc(*parts) = __from_parts(parts, true)
  def self.gm(*parts) = __from_parts(parts, true)
end
