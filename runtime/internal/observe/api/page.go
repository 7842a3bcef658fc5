package api

import (
	"cmp"
	"embed"
	"net/http"
	"path"
)

//go:embed ui/*.html ui/*.css ui/*.js ui/*.svg
var pageFiles embed.FS

// pageTypes are not left to package mime, which on Windows takes them from the registry.
var pageTypes = map[string]string{".html": "text/html; charset=utf-8", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

func page(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.PathValue("file"), "index.html")
	text, err := pageFiles.ReadFile("ui/" + name)
	if err != nil {
		refuse(w, r, http.StatusNotFound, "Not Found")
		return
	}
	setType(w, pageTypes[path.Ext(name)])
	w.Header().Set("Content-Security-Policy", "default-src 'self'; require-trusted-types-for 'script'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'")
	_, _ = w.Write(text) // only a client that has gone makes this fail
}
