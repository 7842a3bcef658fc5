# provides: URI
require "cgi"

module URI
  class Error < StandardError; end
  class InvalidURIError < Error; end
  class BadURIError < Error; end

  PLAIN = "(?:[-\\w.~!$&'()*+,;=]|%\\h\\h)"
  FORM = %r{\A(?:([a-zA-Z][-a-zA-Z0-9+.]*):)?(?://(?:((?:#{PLAIN}|:)*+)@)?(\[[\h:.]+\]|#{PLAIN}*+)(?::(\d*))?(?=[/?\#]|\z)|(?!//))
            ((?:#{PLAIN}|[:@/])*+)(?:\?([^\#]*+))?(?:\#((?:#{PLAIN}|[:@/?])*+))?\z}x

  class Generic
    DEFAULT_PORT = nil
    attr_accessor :scheme, :userinfo, :host, :port, :path, :opaque, :fragment
    attr_reader :query

    def self.build(parts)
      scheme = parts[:scheme] || (name.split("::").last.downcase unless self == Generic)
      new(scheme, *parts.values_at(:userinfo, :host, :port), parts[:path] || "", *parts.values_at(:opaque, :query, :fragment))
    end

    def initialize(scheme, userinfo, host, port, path, opaque, query, fragment)
      @scheme = scheme&.downcase
      @userinfo = userinfo
      @host = host
      @port = port.to_s.empty? ? default_port : port.to_i
      @path = path
      @opaque = opaque
      self.query = query
      @fragment = fragment
    end

    def query=(text)
      @query = text && CGI.__encode(text.delete("\t\r\n"), /[^!$-&(-;=?-_a-~]+/)
    end

    def default_port = self.class::DEFAULT_PORT
    def user = userinfo&.partition(":")&.first
    def password = userinfo&.split(":", 2)&.at(1)
    def hostname = host&.delete_prefix("[")&.delete_suffix("]")
    def absolute? = !scheme.nil?
    def relative? = scheme.nil?
    def authority = port == default_port ? host : "#{host}:#{port}"
    def ==(other) = other.is_a?(Generic) && normalize.to_s == other.normalize.to_s
    def inspect = "#<#{self.class} #{self}>"

    def normalize
      copy = dup
      copy.path = "/" if path == ""
      copy.host = host&.downcase
      copy
    end

    def to_s
      place = opaque || "#{'//' if host || scheme == 'file'}#{"#{userinfo}@" if userinfo}#{authority}#{path}#{"?#{query}" if query}"
      "#{"#{scheme}:" if scheme}#{place}#{"##{fragment}" if fragment}"
    end

    def merge(other)
      other = URI(other)
      return other if other.absolute?
      raise BadURIError, "both URI are relative" if relative?
      return URI("#{scheme}:#{other}") if other.host

      copy = dup
      copy.path = URI.resolve(path, other.path) unless other.path.empty?
      copy.query = other.query if other.query || !other.path.empty?
      copy.fragment = other.fragment
      copy
    end
    alias + merge
  end

  class HTTP < Generic
    DEFAULT_PORT = 80
    def request_uri = path && "#{'/' unless path.start_with?('/')}#{path}#{"?#{query}" if query}"
    def origin = "#{scheme}://#{authority}"
  end

  class HTTPS < HTTP
    DEFAULT_PORT = 443
  end

  SCHEMES = { "http" => HTTP, "https" => HTTPS }
  { "FTP" => 21, "LDAP" => 389, "LDAPS" => 636, "WS" => 80, "WSS" => 443, "File" => nil, "MailTo" => nil }.each do |name, port|
    SCHEMES[name.downcase] = const_set(name, Class.new(Generic))
    SCHEMES[name.downcase].const_set(:DEFAULT_PORT, port)
  end

  class Parser
    def parse(text) = URI.parse(text)
    def unescape(text) = CGI.__decode(text)

    def escape(text, unsafe = %r{[^-_.!~*'()a-zA-Z\d;/?:@&=+$,\[\]]})
      CGI.__encode(text, unsafe.is_a?(Regexp) ? unsafe : Regexp.union(unsafe.chars))
    end
  end
  DEFAULT_PARSER = Parser.new

  class << self
    def split(text)
      raise InvalidURIError, "bad URI(is not URI?): #{text.inspect}" unless text.is_a?(String)
      raise InvalidURIError, "URI must be ascii only #{text.inspect}" unless text.ascii_only?

      match = FORM.__search(text) or raise InvalidURIError, "bad URI(is not URI?): #{text.inspect}"
      scheme, userinfo, host, port, path, query, fragment = match.captures
      return [scheme, userinfo, host, port, nil, path, nil, query, fragment] if !scheme || host || path.empty? || path.start_with?("/")

      [scheme, nil, nil, nil, nil, nil, [path, *query].join("?"), nil, fragment]
    end

    def parse(text)
      parts = split(text)
      parts.delete_at(4)
      (SCHEMES[parts[0]&.downcase] || Generic).new(*parts)
    end

    def join(first, *others) = others.inject(URI(first), :merge)
    def encode_www_form_component(text) = CGI.__encode(text.to_s, /[^a-zA-Z0-9_.* -]+/).tr(" ", "+")

    def decode_www_form_component(text, _encoding = nil)
      text.match?(/%(?!\h\h)/) ? raise(ArgumentError, "invalid %-encoding (#{text})") : CGI.unescape(text)
    end

    def encode_www_form(pairs)
      pairs.flat_map do |key, value|
        (value.is_a?(Array) ? value : [value]).map { |item| [key, item].compact.map { |part| encode_www_form_component(part) }.join("=") }
      end.join("&")
    end

    def decode_www_form(text)
      raise ArgumentError, "the input of URI.decode_www_form must be ASCII only string" unless text.ascii_only?

      text.split("&").map { |pair| pair.partition("=").values_at(0, 2).map { |part| CGI.unescape(part).scrub } }
    end

    # Ruby 3 dropped these four, but pipelines that were written for Logstash 7 use them.
    def escape(*arguments) = DEFAULT_PARSER.escape(*arguments)
    def unescape(text) = DEFAULT_PARSER.unescape(text)
    alias encode escape
    alias decode unescape

    def resolve(base, path)
      steps = (path.start_with?("/") ? path : "#{base.rpartition('/')[0]}/#{path}").split("/", -1).drop(1)
      steps << "" if [".", ".."].include?(steps.last)
      kept = steps.each_with_object([]) { |step, all| step == ".." ? all.pop : (all << step unless step == ".") }
      "/#{kept.join('/')}"
    end
  end
end

module Kernel
  def URI(given)
    raise ArgumentError, "bad argument (expected URI object or URI string)" unless given.is_a?(URI::Generic) || given.is_a?(String)

    given.is_a?(String) ? URI.parse(given) : given
  end
end
