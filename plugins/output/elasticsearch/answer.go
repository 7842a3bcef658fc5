package elasticsearch

import "bytes"

// readAnswer appends the items of a bulk answer, up to count. It reports whether
// text is a whole answer with exactly that many; if not, they are those read before the fault.
func readAnswer(items []item, text []byte, count int) ([]item, bool) {
	s, found := scanner{text: text}, false
	for more := s.open('{'); more; more = s.next('}') {
		if string(s.key()) != "items" {
			s.skip(0)
			continue
		}
		if found {
			return items, false
		}
		found = true
		for more := s.open('['); more; more = s.next(']') {
			it := readItem(&s)
			if s.failed || len(items) == count {
				return items, false
			}
			items = append(items, it)
		}
	}
	return items, s.atEnd() && found && len(items) == count
}

// readItem reads {"ACTION":{"status":N,"error":...}}.
func readItem(s *scanner) (it item) {
	if status := s.plainSuccess(); status != 0 {
		return item{status: status}
	}
	if !s.open('{') {
		s.fail()
	}
	if _, ok := parseAction(s.key()); !ok {
		s.fail()
	}
	for more := s.open('{'); more; more = s.next('}') {
		switch string(s.key()) {
		case "status":
			it.status = s.status()
		case "error":
			readError(s, &it)
		default:
			s.skip(0)
		}
	}
	if s.next('}') || it.status == 0 {
		s.fail()
	}
	return it
}

// plainSuccess takes an item spelled exactly as a server spells nearly all, or returns 0.
func (s *scanner) plainSuccess() (status int) {
	for _, start := range [...]string{`{"index":{"status":20`, `{"create":{"status":20`, `{"update":{"status":20`} {
		n := len(start)
		if t := s.text; len(t) >= n+3 && string(t[:n]) == start && t[n]|1 == '1' && t[n+1] == '}' && t[n+2] == '}' {
			s.text = t[n+3:]
			return 200 + int(t[n]-'0')
		}
	}
	return 0
}

// status reads a number of three digits.
func (s *scanner) status() (status int) {
	word := s.word()
	if len(word) != 3 || word[0] == '0' || len(bytes.Trim(word, "0123456789")) > 0 {
		s.fail()
		return 0
	}
	return int(word[0]-'0')*100 + int(word[1]-'0')*10 + int(word[2]-'0')
}

func readError(s *scanner, it *item) {
	it.failed = s.peek() != 'n'
	if s.peek() != '{' {
		it.reason = s.optionalString()
		return
	}
	for more := s.open('{'); more; more = s.next('}') {
		switch key := string(s.key()); {
		case key == "type":
			it.kind = s.optionalString()
		case key == "reason":
			it.reason = s.optionalString()
		case key == "caused_by" && s.peek() == '{':
			for more := s.open('{'); more; more = s.next('}') {
				if string(s.key()) == "reason" {
					it.cause = s.optionalString()
				} else {
					s.skip(0)
				}
			}
		default:
			s.skip(0)
		}
	}
}
