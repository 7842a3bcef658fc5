package timefmt

// notDigits is above the range of every two-digit field.
const notDigits = 100

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// byteAt returns 0 past the end of text.
func byteAt(text string, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0
}

// twoDigits returns the number at text[at:at+2], or notDigits.
func twoDigits(text string, at int) int {
	if at+1 < len(text) {
		if tens, ones := text[at]-'0', text[at+1]-'0'; tens <= 9 && ones <= 9 {
			return int(tens)*10 + int(ones)
		}
	}
	return notDigits
}

func countDigits(text string, at int) int {
	end := at
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	return end - at
}

// scanNumber reads up to limit digits, at most 9. With none, end equals at.
func scanNumber(text string, at, limit int) (value, end int) {
	for stop := min(len(text), at+limit); at < stop && isDigit(text[at]); at++ {
		value = value*10 + int(text[at]-'0')
	}
	return value, at
}

// scanFraction reads up to limit decimals as billionths. With none, end equals at.
func scanFraction(text string, at, limit int) (billionths, end int) {
	billionths, end = scanNumber(text, at, min(limit, 9))
	billionths *= powerOfTen(9 - (end - at))
	for end-at < limit && isDigit(byteAt(text, end)) {
		end++
	}
	return billionths, end
}

func powerOfTen(n int) int {
	power := 1
	for range n {
		power *= 10
	}
	return power
}

// scanOffset reads Z, ±hh, ±hhmm[ss] or ±hh:mm[:ss] as seconds east of UTC.
// On failure, end equals at.
func scanOffset(text string, at int) (offset, end int) {
	sign := byteAt(text, at)
	if sign|0x20 == 'z' {
		return 0, at + 1
	}
	hours := twoDigits(text, at+1)
	if sign != '+' && sign != '-' || hours > 23 {
		return 0, at
	}
	offset, end = hours*3600, at+3
	colon := 0
	if byteAt(text, end) == ':' {
		colon = 1
	}
	for unit := 60; unit > 0 && (colon == 0 || byteAt(text, end) == ':'); unit /= 60 {
		n := twoDigits(text, end+colon)
		if n == notDigits {
			break
		}
		if n > 59 {
			return 0, at
		}
		offset, end = offset+n*unit, end+colon+2
	}
	if sign == '-' {
		offset = -offset
	}
	return offset, end
}
