# provides: YAML Psych
# aliases: psych
module Psych
  class Exception < RuntimeError; end
  class SyntaxError < Psych::Exception; end

  class << self
    def load(text, *, symbolize_names: false, **)
      value = begin
        Wasmpipe.call("document.parse", "yaml", text.is_a?(String) ? text : text.read)[0]
      rescue RuntimeError => e
        raise SyntaxError, e.message
      end
      with_keys(value, symbolize_names)
    end

    def load_file(path, **options) = load(File.read(path), **options)
    alias safe_load load
    alias unsafe_load load
    alias safe_load_file load_file

    # The host gives every key as text, where YAML has numbers too.
    def with_keys(value, as_symbols)
      return value.map { |item| with_keys(item, as_symbols) } if value.is_a?(Array)
      return value unless value.is_a?(Hash)

      keyed = {}
      value.each { |key, member| keyed[key.to_i.to_s == key ? key.to_i : as_symbols ? key.to_sym : key] = with_keys(member, as_symbols) }
      keyed
    end
  end
end

YAML = Psych
