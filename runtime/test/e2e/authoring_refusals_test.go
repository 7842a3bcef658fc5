package e2e

import "testing"

func TestThePluginHostRefusesAnotherProtocol(t *testing.T) {
	t.Parallel()
	app.Command(t, "plugin", "host", "--protocol", "2").Want(2, "version 1 of its protocol, not 2")
}

func TestBuildSaysWhatToInstall(t *testing.T) {
	t.Parallel()
	for language, advice := range map[string]string{"go": "go.dev", "rust": "rustup", "c": "clang", "assemblyscript": "npm install"} {
		p := app.Pipeline(t, "")
		p.Env = []string{"PATH="}
		p.Command("plugin", "new", "p", "--lang", language).Want(0)
		p.Command("plugin", "build", "p").Want(1, advice)
	}
}
