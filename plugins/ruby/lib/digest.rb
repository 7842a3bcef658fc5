# provides: Digest OpenSSL
# aliases: digest/md5 digest/sha1 digest/sha2 openssl
module Digest
  def self.hexencode(bytes) = bytes.unpack1("H*")

  # It gathers its input, and has the host digest it all at once.
  class Base
    def self.digest(bytes) = new.digest(bytes)
    def self.hexdigest(bytes) = new.hexdigest(bytes)
    def self.base64digest(bytes) = new.base64digest(bytes)
    def self.file(path) = new.update(File.binread(path))

    def initialize(bytes = "")
      @input = "" + bytes
    end

    def initialize_copy(_other)
      @input = @input.dup
    end

    def update(bytes)
      @input += bytes
      self
    end
    alias << update

    def reset
      @input = ""
      self
    end

    def name = self.class.name.split("::").last
    def digest(bytes = @input) = __sum(nil, bytes)
    def hexdigest(bytes = @input) = Digest.hexencode(digest(bytes))
    def base64digest(bytes = @input) = [digest(bytes)].pack("m0")
    def digest_length = digest("").bytesize
    def to_s = hexdigest
    def ==(other) = hexdigest == other.to_s

    def __sum(key, bytes)
      raise TypeError, "no implicit conversion of #{bytes.nil? ? 'nil' : bytes.class} into String" unless bytes.is_a?(String)

      Wasmpipe.call("digest", name.downcase, key && Wasmpipe.bytes(key), [Wasmpipe.bytes(bytes)])[0].__relabel(1)
    end
  end

  NAMES = %w[MD5 SHA1 SHA256 SHA384 SHA512].freeze
  NAMES.each { |name| const_set(name, Class.new(Base)) }

  class SHA2 < Base
    def initialize(bits = 256)
      super()
      @bits = bits
    end

    def name = "SHA#{@bits}"
  end
end

module OpenSSL
  module Digest
    ::Digest::NAMES.each { |name| const_set(name, ::Digest.const_get(name)) }

    def self.new(name, bytes = "")
      known = name.to_s.upcase.delete("-")
      ::Digest::NAMES.include?(known) ? const_get(known).new(bytes) : raise("Unsupported digest algorithm (#{name}).")
    end

    def self.digest(name, bytes) = new(name).digest(bytes)
    def self.hexdigest(name, bytes) = new(name).hexdigest(bytes)
  end

  module HMAC
    def self.digest(kind, key, bytes) = (kind.is_a?(::Digest::Base) ? kind : Digest.new(kind)).__sum(key, bytes)
    def self.hexdigest(kind, key, bytes) = ::Digest.hexencode(digest(kind, key, bytes))
    def self.base64digest(kind, key, bytes) = [digest(kind, key, bytes)].pack("m0")
  end
end
