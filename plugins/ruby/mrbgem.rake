MRuby::Gem::Specification.new("wasmpipe") do |spec|
  spec.license = "MIT"
  spec.author = "wasmpipe"
  spec.summary = "The ruby and aggregate filters"

  # The libraries go in as text, to be compiled only by those who use them.
  libraries = Dir.glob("**/*.rb", base: "#{dir}/lib").sort.to_h do |file|
    [file.delete_suffix(".rb"), File.read("#{dir}/lib/#{file}", encoding: "UTF-8")]
  end
  listed = lambda do |heading|
    libraries.flat_map { |name, text| text.scan(/^# #{heading}: (.*)/).join(" ").split.product([name]) }.to_h
  end
  table = <<~RUBY
    module Wasmpipe
      SOURCES = #{libraries.inspect}
      PROVIDERS = { #{listed.call('provides').map { |name, library| "#{name.to_sym.inspect} => #{library.inspect}" }.join(', ')} }
      ALIASES = #{listed.call('aliases').inspect}
    end
  RUBY
  path = "#{build_dir}/libraries.rb"
  FileUtils.mkdir_p(build_dir)
  File.write(path, table) unless File.exist?(path) && File.read(path, encoding: "UTF-8") == table
  spec.rbfiles.unshift(path)
end
