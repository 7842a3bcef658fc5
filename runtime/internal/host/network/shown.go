package network

import "strings"

// maxWord is the longest part of a path that is taken for a word.
const maxWord = 16

// ShownURL returns the request's origin and path for logs and dead letters. Webhooks
// keep tokens in their paths, so a long part is blanked unless it is one word in lower case.
func (p *Prepared) ShownURL() string {
	parts := strings.Split(p.client.redactor.Text(p.url.EscapedPath()), "/")
	for i, part := range parts {
		isWord := len(part) <= maxWord && strings.Trim(part, "abcdefghijklmnopqrstuvwxyz") == ""
		if len(part) >= minToken && !isWord {
			parts[i] = "***"
		}
	}
	return p.origin + strings.Join(parts, "/")
}
