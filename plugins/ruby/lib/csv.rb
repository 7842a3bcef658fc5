# provides: CSV parse_csv to_csv
# With headers, a row is a Hash.
class CSV
  class MalformedCSVError < RuntimeError; end

  class << self
    def parse(text, headers: false, skip_blanks: false, converters: nil, **format, &block)
      rows = rows_of(text, **format)
      rows.reject!(&:empty?) if skip_blanks
      names = headers == true ? rows.shift : headers
      rows.each { |row| row.map! { |cell| Integer(cell, exception: false) || Float(cell, exception: false) || cell } } if converters
      rows.map! { |row| names.zip(row).to_h } if names
      block ? rows.each(&block) : rows
    end

    def parse_line(text, **options) = parse(text, **options).first
    def read(path, **options) = parse(File.read(path), **options.except(:encoding))
    def foreach(path, **options, &block) = read(path, **options).each(&block)

    def generate_line(row, col_sep: ",", row_sep: "\n", quote_char: '"', force_quotes: false)
      cells = row.map do |cell|
        text = cell.to_s
        needs_quotes = force_quotes || cell == "" || [col_sep, quote_char, "\r", "\n"].any? { |sign| text.include?(sign) }
        needs_quotes ? quote_char + text.split(quote_char, -1).join(quote_char * 2) + quote_char : text
      end
      cells.join(col_sep) + row_sep
    end

    # It goes line by line, because each search hands its whole text to the host.
    def rows_of(text, col_sep: ",", quote_char: '"', liberal_parsing: false)
      rows = []
      pending = ""
      text.each_line do |line|
        pending << line
        row = cells_of(pending.chomp, col_sep, quote_char, liberal_parsing, rows.size + 1) or next
        rows << row
        pending = ""
      end
      pending.empty? ? rows : raise(MalformedCSVError, "Unclosed quoted field in line #{rows.size + 1}.")
    end

    # Gives nil if the line ends within quotes.
    def cells_of(line, separator, quote, is_liberal, number)
      pieces = separator == " " ? line.split(/ /, -1) : line.split(separator, -1)
      cells = []
      while (cell = pieces.shift)
        if quote && cell.start_with?(quote)
          cell << separator << (pieces.shift or return) while cell.count(quote).odd?
          next cells << cell[1..-2].split(quote * 2, -1).join(quote) if cell.end_with?(quote)
        end
        raise MalformedCSVError, "Illegal quoting in line #{number}." if quote && !is_liberal && cell.include?(quote)

        cells << (cell.empty? ? nil : cell)
      end
      cells
    end
  end
end

class String
  def parse_csv(**options) = CSV.parse_line(self, **options)
end

class Array
  def to_csv(**options) = CSV.generate_line(self, **options)
end
