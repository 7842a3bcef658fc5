# Kernel's conversions as Ruby has them, and the run-time half of defined?.
module Kernel
  alias __integer Integer

  def Integer(value, base = nil, exception: true)
    return value.to_i if value.is_a?(Time)
    raise TypeError, "can't convert nil into Integer" if value.nil?

    base ? __integer(value, base) : __integer(value)
  rescue ArgumentError, TypeError
    return unless exception

    raise value.is_a?(String) ? ArgumentError.new("invalid value for Integer(): #{value.inspect}") : $!
  end

  def Float(value, exception: true)
    return value.to_f if value.is_a?(Numeric) || value.is_a?(Time)
    return value.to_f if value.is_a?(String) && value.match?(/\A\s*[-+]?(?:\d+(?:_\d+)*)?(?:\d|\.\d+(?:_\d+)*)?(?<=\d)(?:[eE][-+]?\d+)?\s*\z/)
    return value.hex.to_f if value.is_a?(String) && value.match?(/\A\s*[-+]?0[xX]\h+\s*\z/)
    return unless exception
    raise ArgumentError, "invalid value for Float(): #{value.inspect}" if value.is_a?(String)

    raise TypeError, "can't convert #{value.nil? ? 'nil' : value.class} into Float"
  end

  def rand(*limit) = Random.rand(*limit)
  def =~(_other) = nil
  def public_send(name, *arguments, **keywords, &block) = __send__(name, *arguments, **keywords, &block)

  def __defined(kind, name)
    found = case kind
            when "method" then respond_to?(name, true)
            when "instance-variable" then instance_variable_defined?(name)
            when "global-variable" then global_variables.include?(name)
            when "class variable" then (is_a?(Module) ? self : singleton_class).class_variable_defined?(name)
            else (is_a?(Module) ? self : self.class).const_defined?(name) || Object.const_defined?(name) || Wasmpipe.provide(name)
            end
    kind if found
  end
end

class Exception
  def inspect = message.empty? ? self.class.name : "#<#{self.class}: #{message}>"
end

class Module
  alias __const_get const_get

  # mruby's does not go on to the top level.
  def const_get(name, inherits = true)
    is_top_level = inherits && !name.to_s.include?("::") && Object.const_defined?(name) &&
                   (ancestors - Object.ancestors).none? { |owner| owner.const_defined?(name, false) }
    (is_top_level ? Object : self).__const_get(name)
  end
end
