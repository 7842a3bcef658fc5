# provides: File Dir IO IOError SystemCallError Errno
class IOError < StandardError; end
class SystemCallError < StandardError; end

module Errno
  class ENOENT < SystemCallError; end
  class EACCES < SystemCallError; end
end

# Files are read whole, and only those that read_files grants.
class IO
  include Enumerable

  class << self
    def read(path, *, **) = __ask("file.read", path)[0].delete_prefix("\uFEFF")
    def binread(path) = __ask("file.read", path)[0].b
    def readlines(path, separator = "\n", chomp: false, **) = read(path).lines(separator, chomp: chomp)
    def foreach(path, **options, &block) = readlines(path, **options).each(&block)

    def open(path, mode = "r", **)
      file = new(path, mode)
      block_given? ? yield(file) : file
    end

    def __ask(service, path, *more)
      Wasmpipe.call(service, path.to_s, *more)
    rescue RuntimeError => e
      raise Errno::EACCES, "#{e.message}; add it to read_files" if e.message.include?("grant")

      raise Errno::ENOENT, e.message
    end
  end

  attr_reader :path

  def initialize(path, mode = "r")
    raise Errno::EACCES, "Ruby code can only read files - #{path}" unless mode.start_with?("r") && !mode.include?("+")

    @path = path
    @lines = (mode.include?("b") ? IO.binread(path) : IO.read(path)).lines
  end

  def gets = @lines.shift
  def eof? = @lines.empty?
  def read = readlines.join
  def readlines(chomp: false) = @lines.shift(@lines.size).map { |line| chomp ? line.chomp : line }
  def each_line(**options, &block) = readlines(**options).each(&block)
  alias each each_line
  def close = nil
end

class File < IO
  SEPARATOR = "/"

  class << self
    def size(path) = __ask("file.stat", path)[0]
    def mtime(path) = Time.at(0, __ask("file.stat", path)[1], :nsec)
    def zero?(path) = exist?(path) && size(path) == 0
    def file?(path) = exist?(path) && __ask("file.list", path, "*") == [path]
    def directory?(path) = exist?(path) && !file?(path)

    # A path that is not granted raises, since false would hide the missing grant.
    def exist?(path)
      size(path)
      true
    rescue Errno::ENOENT
      false
    end
    alias exists? exist?
    alias readable? exist?

    def basename(path, suffix = "")
      name = path.split("/").last || path[0, 1]
      suffix = extname(name) if suffix == ".*"
      name == suffix ? name : name.delete_suffix(suffix)
    end

    def dirname(path)
      folder = %r{\A(.*[^/])/+[^/]+/*\z}m.__search(path)
      folder ? folder[1] : path.start_with?("/") ? "/" : "."
    end

    def extname(path) = /[^.].*?(\.[^.]*)\z/m.__search(basename(path))&.[](1) || ""
    def split(path) = [dirname(path), basename(path)]

    def join(*parts)
      parts.flatten.inject { |path, part| "#{%r{/+\z}.__replace(path) { '' }}/#{%r{\A/+}.__replace(part) { '' }}" } || ""
    end
  end
end

class Dir
  class << self
    # Only the last part of a pattern may have wildcards.
    def glob(patterns, &block)
      paths = [patterns].flatten.flat_map { |pattern| __matching(*File.split(pattern)) }
      block ? paths.each(&block) : paths
    end

    def [](*patterns) = glob(patterns)
    def exist?(path) = File.directory?(path)

    def __matching(folder, name)
      raise ArgumentError, "only the last part of a glob may have wildcards: #{folder}/#{name}" if folder.match?(/[*?\[{]/)

      choice = /\{([^{}]*)\}/.__search(name)
      return choice[1].split(",").flat_map { |word| __matching(folder, choice.pre_match + word + choice.post_match) } if choice

      IO.__ask("file.list", folder, name)
    rescue Errno::ENOENT
      []
    end
  end
end
