# provides: JSON Json to_json
# aliases: json/ext json/pure logstash/json
module JSON
  class JSONError < StandardError; end
  class ParserError < JSONError; end
  class NestingError < ParserError; end
  class GeneratorError < JSONError; end

  # Even with max_nesting off, the stack has to hold the recursion.
  MOST_NESTING = 1000

  class << self
    def parse(text, options = {})
      raise TypeError, "no implicit conversion of #{text.nil? ? 'nil' : text.class} into String" unless text.is_a?(String)

      Wasmpipe.read_json(text, nesting(options), options[:symbolize_names], options[:allow_nan])
    end

    def generate(value, options = {}) = Wasmpipe.write_json(value, nesting(options), nil, options[:allow_nan])
    def pretty_generate(value, options = {}) = Wasmpipe.write_json(value, nesting(options), options[:indent] || "  ", options[:allow_nan])
    def parse!(text, options = {}) = parse(text, { max_nesting: false, allow_nan: true }.merge(options))
    def load(text) = text.nil? || text.empty? ? nil : parse!(text)
    def load_file(path, options = {}) = parse(File.read(path), options)
    def dump(value) = generate(value, max_nesting: false, allow_nan: true)
    def [](value) = value.is_a?(String) ? parse(value) : generate(value)

    def nesting(options)
      most = options.fetch(:max_nesting, 100)
      most && most.between?(1, MOST_NESTING) ? most : MOST_NESTING
    end
  end
end

class Object
  def to_json(*) = JSON.generate(to_s)
end

[Hash, Array, String, Integer, Float, NilClass, TrueClass, FalseClass].each do |type|
  type.define_method(:to_json) { |*| JSON.generate(self) }
end

module LogStash
  module Json
    class ParserError < StandardError; end
    class GeneratorError < StandardError; end

    def self.load(text, options = {})
      text.strip.empty? ? nil : JSON.parse(text, symbolize_names: options[:symbolize_keys], max_nesting: false)
    rescue JSON::ParserError => e
      raise ParserError, e.message
    end

    def self.dump(value, options = {})
      options[:pretty] ? JSON.pretty_generate(value, max_nesting: false) : JSON.generate(value, max_nesting: false)
    rescue JSON::JSONError => e
      raise GeneratorError, e.message
    end
  end
end
