package timefmt

import (
	"fmt"
	"strings"
)

// StrftimeError refuses a format such as %Y-%m-%d. As a Joda-Time pattern it
// would often compile, with its percent signs as literal text, and match nothing.
type StrftimeError struct {
	Format string
	// Joda is the same format as a Joda-Time pattern or a named format, or "" if there is none.
	Joda string
}

func (e *StrftimeError) Error() string {
	if e.Joda == "" {
		return fmt.Sprintf(`time format %.80q is in strftime's syntax; write a Joda-Time pattern, such as "yyyy-MM-dd HH:mm:ss"`, e.Format)
	}
	return fmt.Sprintf("time format %.80q is in strftime's syntax; in Joda-Time's, write %.200q", e.Format, e.Joda)
}

// jodaSpellings has strftime's conversions, with those that Python, Ruby and GNU date add.
var jodaSpellings = map[string]string{
	"Y": "yyyy", "y": "yy", "C": "CC", "G": "xxxx", "g": "xx", "V": "ww", "u": "e", "j": "DDD",
	"m": "MM", "b": "MMM", "h": "MMM", "B": "MMMM", "d": "dd", "e": "d", "a": "EEE", "A": "EEEE",
	"H": "HH", "k": "H", "I": "hh", "l": "h", "p": "a", "P": "a", "M": "mm", "S": "ss",
	"L": "SSS", "f": "SSSSSS", "N": "SSSSSSSSS", "3N": "SSS", "6N": "SSSSSS", "9N": "SSSSSSSSS",
	"z": "Z", ":z": "ZZ", "Z": "z", "n": "\n", "t": "\t",
	"F": "yyyy-MM-dd", "D": "MM/dd/yy", "T": "HH:mm:ss", "X": "HH:mm:ss", "R": "HH:mm", "r": "hh:mm:ss a", "c": "EEE MMM d HH:mm:ss yyyy",
}

// strftimeEpochs are the whole formats that have a name instead of a pattern.
var strftimeEpochs = map[string]string{"%s": "UNIX", "%s.%L": "UNIX", "%s.%f": "UNIX", "%s.%N": "UNIX", "%Q": "UNIX_MS", "%s%3N": "UNIX_MS", "%s%L": "UNIX_MS", "%s%6N": "UNIX_US", "%s%N": "UNIX_NS"}

// fromStrftime reports whether a format is strftime's, and spells it for Joda-Time if that can be done.
// It is strftime's if its first letter belongs to a conversion, or it has two.
func fromStrftime(format string) (joda string, is bool) {
	if name, ok := strftimeEpochs[format]; ok {
		return name, true
	}
	var out strings.Builder
	var conversions int
	var hasLetters, hasUnknown, quoted bool
	for rest := format; rest != ""; {
		name, size := conversionAt(rest)
		switch {
		case size > 0 && !quoted:
			conversions++
			is = is || !hasLetters || conversions > 1
			spelling, known := jodaSpellings[name]
			hasUnknown = hasUnknown || !known
			out.WriteString(spelling)
		case isLetter(rest[0]) && !quoted:
			hasLetters = true
			for size < len(rest) && isLetter(rest[size]) {
				size++
			}
			out.WriteString("'" + rest[:size] + "'")
		default:
			quoted = quoted != (rest[0] == '\'')
			size = 1
			out.WriteByte(rest[0])
		}
		rest = rest[size:]
	}
	if hasUnknown {
		return "", is
	}
	return out.String(), is
}

// conversionAt returns the name and length of the conversion that text starts with, or a length of 0.
func conversionAt(text string) (name string, size int) {
	if text[0] != '%' {
		return "", 0
	}
	start := 1
	if strings.IndexByte("-_0^", byteAt(text, start)) >= 0 { // padding and case do not matter to a reader
		start++
	}
	letter := start
	if c := byteAt(text, start); c == ':' || isDigit(c) && byteAt(text, start+1) == 'N' {
		letter++
	}
	// A repeated letter is a Joda-Time field after a literal percent sign.
	if c := byteAt(text, letter); !isLetter(c) || byteAt(text, letter+1) == c && c != 'T' && c != 'Z' {
		return "", 0
	}
	return text[start : letter+1], letter + 1
}
