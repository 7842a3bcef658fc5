class LoadError < ScriptError; end

module Wasmpipe
  # Libraries that are there from the start, or that only Logstash's own plugins need.
  BUILT_IN = %w[set bigdecimal/util rational enumerator thread logstash/event logstash/timestamp logstash/namespace rubygems].freeze
  @loaded = {}

  def self.require_library(name)
    name = name.to_s.delete_suffix(".rb")
    name = ALIASES[name] || name
    source = SOURCES[name]
    return false if @loaded[name] || (!source && BUILT_IN.include?(name))
    raise LoadError, "cannot load such file -- #{name}" unless source

    @loaded[name] = true
    program = parse(source, "<#{name}>")
    raise SyntaxError, "#{name}:#{program[1]}: #{program[0]}" if program.is_a?(Array)

    run(program, MAIN, Object)
    true
  end

  # Loads the library that has a constant or method, and reports whether that was new.
  def self.provide(name)
    PROVIDERS.key?(name) && require_library(PROVIDERS[name])
  end
end

Wasmpipe::MAIN = self

module Kernel
  def require(name)
    Wasmpipe.require_library(name)
  end
end

class Module
  alias __const_missing const_missing

  def const_missing(name)
    Wasmpipe.provide(name) ? const_get(name) : __const_missing(name)
  end
end

class Object
  def method_missing(name, *arguments, **keywords, &block)
    return __send__(name, *arguments, **keywords, &block) if Wasmpipe.provide(name)

    receiver = nil? || equal?(true) || equal?(false) ? "#{inspect}:#{self.class}" : "an instance of #{self.class}"
    raise NoMethodError.new("undefined method `#{name}' for #{receiver}", name, arguments)
  end

  def respond_to_missing?(name, _with_private = false)
    Wasmpipe.provide(name) && respond_to?(name)
  end
end
