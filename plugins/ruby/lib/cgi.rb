# provides: CGI
# aliases: cgi/util cgi/escape
class CGI
  ENTITIES = { "&" => "&amp;", "<" => "&lt;", ">" => "&gt;", '"' => "&quot;", "'" => "&#39;" }.freeze

  class << self
    def escape(text) = __encode(text, /[^a-zA-Z0-9_.~ -]+/).tr(" ", "+")
    def unescape(text, _encoding = nil) = __decode(text.tr("+", " "))
    def escapeURIComponent(text) = __encode(text, /[^a-zA-Z0-9_.~-]+/)
    def unescapeURIComponent(text) = __decode(text)
    def escapeHTML(text) = /[&<>"']/.__replace(text) { |match| ENTITIES[match[0]] }

    def unescapeHTML(text)
      /&(?:amp|lt|gt|quot|apos|#(\d{1,7})|#[xX](\h{1,6}));/.__replace(text) do |match|
        code = match[1]&.to_i || match[2]&.hex
        next ENTITIES.key(match[0]) || "'" unless code

        code < 0x110000 ? [code].pack("U") : match[0]
      end
    end
    alias escape_html escapeHTML
    alias unescape_html unescapeHTML

    def parse(query)
      pairs = query.split("&").reject(&:empty?).map { |pair| pair.split("=", 2).map { |part| unescape(part) } }
      params = pairs.each_with_object({}) { |(key, *value), all| (all[key] ||= []).concat(value) }
      params.default = [].freeze
      params
    end

    def __encode(text, unsafe) = unsafe.__replace(text) { |match| match[0].bytes.map { |byte| format("%%%02X", byte) }.join }
    def __decode(text) = /(?:%\h\h)+/.__replace(text) { |match| [match[0].delete("%")].pack("H*") }
  end
end
