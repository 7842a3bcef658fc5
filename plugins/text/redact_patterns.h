// The patterns of the kinds that redact knows. Each has clues in redact_detect.c, which must keep up with it.
#ifndef REDACT_PATTERNS_H
#define REDACT_PATTERNS_H

#include "redact_finds.h"

// Holds where the letter or digit before only ends an escape, such as \n or %3D.
#define AFTER_ESCAPE "(?<=\\\\[nrt]|%\\h\\h|%25\\h\\h|\\\\x\\h\\h|\\\\u\\h{4})"

#define DOMAIN_PATTERN "[[:alnum:]-]++(?:\\.[[:alnum:]-]++)+"
#define EMAIL_PATTERN "(?<![[:alnum:]_%+.-])[[:alnum:]_%+.-]++(?:'[[:alnum:]_%+.-]++)?@" DOMAIN_PATTERN
#define ENCODED_EMAIL_PATTERN "(?:(?<![[:alnum:]_%+.-])|(?<=%\\h\\h)(?<!%2[7Bb]))(?:[[:alnum:]_+.-]++|%2[7Bb])++%(?:25)?40" \
  DOMAIN_PATTERN
// A fifth number is a port, as tcpdump writes it, unless a letter before the first makes them a version.
#define IPV4_PATTERN "(?:(?<!\\d)(?<!\\d\\.)|" AFTER_ESCAPE ")(?:" QUAD_PATTERN "(?!\\.?\\d)|" "(?:(?<![[:alpha:]])|" AFTER_ESCAPE ")" \
  QUAD_PATTERN "(?=\\.\\d{1,5}(?!\\.?\\d)))"
#define QUAD_PATTERN "\\d{1,3}(?:\\.\\d{1,3}){3}"
#define IPV6_PATTERN "(?:(?<!\\w)|" AFTER_ESCAPE ")\\h{,4}:\\h{,4}:(?>[\\h:.]{,40})(?!\\w)"

// Tokens that their issuers mark.
#define MARKED_TOKEN_PATTERN "(?:(?<![[:alnum:]])|" AFTER_ESCAPE \
  ")(?:eyJ[\\w-]{5,}\\.[\\w-]{5,}\\.[\\w-]*+|A(?:KIA|SIA)[A-Z\\d]{16}|AIza[\\w-]{35}|" \
  "gh[pousr]_\\w{30,}|github_pat_\\w{20,}|glpat-[\\w-]{20,}|xox[abeprs]-[\\w-]{10,}|[sr]k_(?:live|test)_\\w{16,}|sk-[\\w-]{20,})"
#define PRIVATE_KEY_PATTERN "-{4,5} ?BEGIN [A-Z\\d ]{,40}PRIVATE KEY(?:[^-]++|-(?!-{3,4} ?END ))*+(?:-++ ?END [A-Z\\d ]*+-{,5})?"
// The password runs to the last @ before the path or, if it holds a slash and is no port, to the first.
#define URL_PASSWORD_PATTERN ":(?://|\\\\/\\\\/)[^\\s/:\"\\[]*+:(?<secret>[^\\s/\"]+(?=@)|(?!\\d*+\\\\?/)(?>[^\\s\"@]{1,256})(?=@))"

// Holds at text that is long or has a digit.
#define UNLIKE_A_WORD "(?=[\\w.~+/-]{16}|[a-zA-Z_.~+/-]{,15}\\d)"
#define BEARER_PATTERN "(?i:bearer)(?:[ \\t]++|%20)" UNLIKE_A_WORD "(?<secret>[\\w.~+/-]{6,}=*+)"
// Credentials are one word, or parameters such as Digest's.
#define PARAMETER_PATTERN "[\\w-]++=(?:\\\\*+\"(?![\\s,}\\]])(?:[^\"\\n]++|\"(?=\\w))*+\"?|[^\\s,\"'\\\\\\]}]*+)"
#define CREDENTIALS_PATTERN "(?<secret>" PARAMETER_PATTERN "(?:,[ \\t]*+" PARAMETER_PATTERN ")*+|(?:[^\\s\"',;&\\\\\\]}]++|\\\\/)++)"
#define SCHEME_PATTERN "(?i:basic|bearer|token|api-?key|key|digest|negotiate|ntlm|oauth|hawk|signature|aws4-hmac-sha256)"
// After any other scheme, or none, a plain word is left alone: "authorization: denied for kim".
#define AUTHORIZATION_PATTERN "(?i:authorization)" SEPARATOR_PATTERN "\\[?(?:b?\\\\*+[\"'])?" "(?:" SCHEME_PATTERN \
  "(?:[ \\t]++|%20)|(?:(?>[a-zA-Z-]{1,15})[ \\t]++)?" UNLIKE_A_WORD ")" CREDENTIALS_PATTERN

#endif
