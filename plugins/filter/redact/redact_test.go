// The filter is written in C, in plugins/text. These tests run the bundled module.
package redact

import (
	"regexp"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
	"github.com/wasmpipe/wasmpipe/sdk/go/plugintest"
)

func TestFields(t *testing.T) {
	filtertest.Run(t, "redact", []filtertest.Case{
		{"nested", `replacement = "#"`, `{"a":[{"b":"from [2001:db8::1]:80 and 10.0.0.1."}],"n":4111111111111111}`, `{"a":[{"b":"from [#]:80 and #."}],"n":4111111111111111}`},
		{"a number in fields", `fields = ["n"]`, `{"n":4111111111111111,"a":"a@b.c"}`, `{"n":"[REDACTED]","a":"a@b.c"}`},
		{"keyed, as in RFC 4231", `key = "Jefe"; patterns = ["<(?<secret>.*)>"]`, `{"a":"<what do ya want for nothing?>"}`, `{"a":"<5bdcc146bf60754e6a042426089575c7>"}`},
		{"labels as names", `replacement = "#"`,
			`{"password":"x y","user":"kim","l":[{"apiKey":7},"kept",{"DB_PWD":["x",{"a":"y"}],"b":"kept"}],"h":{"Authorization":"Basic x","tokens":"3"},"secret":{"a":"x","b":true,"c":""}}`,
			`{"password":"#","user":"kim","l":[{"apiKey":"#"},"kept",{"DB_PWD":["#",{"a":"#"}],"b":"kept"}],"h":{"Authorization":"#","tokens":"3"},"secret":{"a":"#","b":true,"c":""}}`},
		{"labels in fields", `replacement = "#"; fields = ["pwd", "[secret][a]", "b"]`, `{"pwd":"x","secret":{"a":"x"},"b":"x","token":"x"}`, `{"pwd":"#","secret":{"a":"#"},"b":"x","token":"x"}`},
		{"labels are tokens", `detect = ["ip"]`, `{"password":"x"}`, `{"password":"x"}`},
		{"a secret group without a part", `replacement = "#"; patterns = ["pin=(?<secret>\\d*)|key-\\d+"]`, `{"a":"pin=12 key-34 pin="}`, `{"a":"pin=# # pin="}`},
		{"metadata is left", `add_field = { m = "%{[@metadata][m]}" }; replacement = "#"`, `{"a":"a@b.c","@metadata":{"m":"a@b.c"}}`, `{"a":"#","m":"a@b.c"}`},
		{"metadata in fields", `add_field = { m = "%{[@metadata][m]}" }; replacement = "#"; fields = ["@metadata"]`, `{"@metadata":{"m":"a@b.c"}}`, `{"m":"#"}`},
	})
}

func TestText(t *testing.T) {
	const jwt = "eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln"
	awsKey := "AKIA" + strings.Repeat("X", 16)
	block := func(name, body string) string {
		return "-----BEGIN " + name + "-----\n" + body + "\n-----END " + name + "-----"
	}
	wantReplaced(t, []string{
		`v1.2.3.4.5 1.3.6.1.4.1 300.1.1.1 4111111111111112 12:30:45 std::map a@b 50%40 x` + awsKey,
		`authorization: denied for kim, tokens=3, password: "", http://h:80/a@b`,
		`password=«x1»&b=2 Bearer «abc123def» ftp://u:«pw»@h`,
		`{"password" => "«x y»", :token=>'«it\'s»', "a" => "b"}`,
		`password: ["«x»", '«y]»', «3»] a`,
		`{"secret": {"a": ["«x»"], "b": "«y»"}, "c": "d"}`,
		`Password:«[x y]» pwd=«[x]y» b`,
		`password=b'«x y»' token: Some("«x»") secret=[u'«x»'] pwd=«ab'cd» pwd='«a''b»' c`,
		`{"m":"{\"password\":\"«x \\\" y\\\\»\",\"a\":\"b\"}"}`,
		`\\\"token\\\":[\\\"«x»\\\"] \"/?pwd=«x»\" "/?pwd=«y»" 200`,
		"password   =\t «x» passwd\t:\t\"«x»\" user[password]=«x» pwd%3D«x»",
		`private_key=«x» SECRET_KEY_BASE=«x» Pwd=«x»;passphrase: «x» privateKey=«x»`,
		`{"m":"pwd=\"«x»\"","a":"b"}`,
		`password="«never closed»`,
		`Authorization: Basic «dTpw+/==» a`,
		`{"Authorization":"Basic «dTpwdw=»","a":"b"}`,
		`"Authorization" => "Token «abc»" Proxy-Authorization:  NTLM «abc» authorization=Bearer «abc»`,
		`{\"authorization\":[\"Basic «dTpw»\"]} map[Authorization:[Basic «dTpw»]]`,
		"Authorization: Digest «username=\"kim\", realm=\"\", nc=01, response=\"6629fa\"»\r\nHost: h",
		`Authorization: Token «token="abc"» a`,
		`Authorization: AWS4-HMAC-SHA256 «Credential=a/b, SignedHeaders=host;date, Signature=fe5f» a`,
		`Authorization: SSWS «00abc» Authorization: «9f8e7d» a`,
		"a «" + block("RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\nAAAA") + "» b",
		"a «" + block("PGP PRIVATE KEY BLOCK", "Comment: a-b\n\nAAAA\n=BBBB") + "» " + block("PUBLIC KEY", "AAAA"),
		`postgres://u:«p@ss»@db/a redis://u@corp:«p»@db s3://id:«a/b»@bucket`,
		`a\n«` + jwt + `» t%3D«` + jwt + `» a\n«` + awsKey + `» k%3d«` + awsKey + `» k\u003d«` + awsKey + `»`,
		`a%20«10.0.0.1» a\n«2001:db8::1» a%20«4111111111111111»`,
		`IP «192.0.2.1».51234 > «10.0.0.1».443: IP6 «2001:db8::1».546 > «2001:db8::2».53: x`,
		`?to=«kim%40example.com»&u=mail%3D«a%2Bb%40example.org»`,
	})
}

// wantReplaced checks that what is between « and » is replaced, and nothing else.
func wantReplaced(t *testing.T, texts []string) {
	t.Helper()
	secret := regexp.MustCompile(`(?s)«(.*?)»`)
	p := filtertest.Start(t, "redact", `replacement = "#"`)
	for _, text := range texts {
		in := plugintest.Event{"a": secret.ReplaceAllString(text, "$1")}
		p.Send(in.String()).Want(plugintest.Event{"a": secret.ReplaceAllString(text, "#")}.String())
	}
}

// A text without a clue is never searched, so here each form stands alone, where no other can supply one.
func TestEveryFormHasAClue(t *testing.T) {
	texts := []string{
		"«a@b.c»", "«a%40b.c»", "«a%2540b.c»", "«4222222222222»", "«4 2-2 2-2 2-2 2-2 2-2 2-2»",
		"«1.2.3.4»", "«1.22.33.4»", "«1.222.233.4»", "«::1»", "«a::»", "«aaaa:bbbb:cccc:dddd:eeee:ffff:aaaa:bbbb»", "«a:b:c:d:e:f:1.2.3.4»",
		"«eyJaaaaa.aaaaa.»", "«AKIA" + strings.Repeat("X", 16) + "»", "«ASIA" + strings.Repeat("X", 16) + "»",
		"«-----BEGIN PRIVATE KEY-----»", "a://u:«p»@h", `a:\/\/u:«p»@h`, "BEARER «abc123»", "AUTHORIZATION: «abc123»", "to\u212aen=«x»",
	}
	for prefix := range strings.FieldsSeq("AIza ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- sk_live_ rk_test_ sk-") {
		texts = append(texts, "«"+prefix+strings.Repeat("x", 35)+"»")
	}
	for label := range strings.FieldsSeq("token secret password passwd pwd passphrase password_confirmation api_key access_key secret_key private_key secret_key_base") {
		texts = append(texts, label+"=«x»", strings.ToUpper(label)+"=«x»")
	}
	wantReplaced(t, texts)
}

func TestRepetitiveTextIsReadWithinTheSteps(t *testing.T) {
	units := []string{`\`, " ", "-", "pwd=", "pwd=[", `pwd="`, "a%2B", "%20", "1.", "://a:b/", `authorization: basic a="`, "-----BEGIN PRIVATE KEY"}
	p := filtertest.Start(t, "redact", "")
	for _, unit := range units {
		if got := p.Send(plugintest.Event{"a": "pwd=[x" + strings.Repeat(unit, 20_000) + "%40 @"}.String()); len(got.Events) != 1 {
			t.Errorf("the event with %q did not come out: it is %s", unit, got.Verdicts[0])
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "redact", map[string]string{
		`detect = []`:                  "nothing to look for",
		`key = "k"; replacement = "#"`: "not both",
		`patterns = ["("]`:             "patterns",
	})
}
