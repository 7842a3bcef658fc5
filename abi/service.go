package abi

// Host services. SPEC.md gives the request and result of each.
const (
	ServiceLog             = "log"
	ServiceCounterAdd      = "counter.add"
	ServiceClock           = "clock"
	ServiceZoneOffset      = "zone.offset"
	ServiceSleep           = "sleep"
	ServiceRead            = "read"
	ServiceFieldCompile    = "field.compile"
	ServiceTemplateCompile = "template.compile"
	ServicePatternCompile  = "pattern.compile"
	ServicePatternFind     = "pattern.find"
	ServicePatternBind     = "pattern.bind"
	ServicePatternExtract  = "pattern.extract"
	ServiceGrokCompile     = "grok.compile"
	ServiceJSONParse       = "json.parse"
	ServiceTimeCompile     = "time.compile"
	ServiceTimeParse       = "time.parse"
	ServiceFileRead        = "file.read"
	ServiceFileList        = "file.list"
	ServiceFileStat        = "file.stat"
	ServiceDigest          = "digest"
	ServiceTextDecode      = "text.decode"
	ServiceDocumentParse   = "document.parse"
	ServiceFileAppend      = "file.append"
	ServiceStdoutWrite     = "stdout.write"
	ServiceHTTPRequest     = "http.request"
	ServiceTCPWrite        = "tcp.write"
	ServiceKafkaProduce    = "kafka.produce"
	ServiceEventSizes      = "events.sizes"
	ServiceBatchID         = "batch.id"
	ServiceRetryDelay      = "retry.delay"
	ServiceRetryRetryable  = "retry.retryable"
	ServiceLossReport      = "loss.report"
	ServiceRetryWait       = "retry.wait"
	ServiceCacheOpen       = "cache.open"
	ServiceCacheGet        = "cache.get"
	ServiceCachePut        = "cache.put"
	ServiceMMDBOpen        = "mmdb.open"
	ServiceMMDBBind        = "mmdb.bind"
	ServiceMMDBLookup      = "mmdb.lookup"
	ServiceDNSLookup       = "dns.lookup"
	ServiceDomainSuffix    = "domain.suffix"
	ServiceAgentCompile    = "useragent.compile"
	ServiceAgentParse      = "useragent.parse"
)

// Compression is how the host compresses the body of ServiceHTTPRequest.
type Compression string

// The compressions. Snappy is the block format, without framing.
const (
	CompressionNone   Compression = "none"
	CompressionGzip   Compression = "gzip"
	CompressionZstd   Compression = "zstd"
	CompressionSnappy Compression = "snappy"
)

// FeatureCompression is what a module that names a Compression lists in its manifest's features.
const FeatureCompression = "http.compression"

// KafkaRefused takes the place of an op in the result of ServiceKafkaProduce, for a message in a batch that a broker refused.
const KafkaRefused = 0

// Status is how one job of a batch service went.
type Status uint8

const (
	// StatusOK means that the subject matched or parsed, and any assignment was made.
	StatusOK Status = iota
	// StatusNoMatch means that the subject did not match or parse.
	StatusNoMatch
	// StatusMissing means that the subject was missing or null.
	StatusMissing
	// StatusWrongType means that the service cannot work on a subject of this kind.
	StatusWrongType
	// StatusTimeout means that a pattern used up its step budget.
	StatusTimeout
	// StatusUnassignable means that the result could not be put at the target.
	StatusUnassignable
)

// Level is the severity of a line sent to ServiceLog.
type Level uint8

// The log levels.
const (
	LevelDebug Level = iota
	LevelInfo
	LevelWarn
	LevelError
)

// Failure is the code that follows a failed service's message.
type Failure uint8

const (
	// FailureTransient means that the same request may succeed later. Treat an unknown code so too.
	FailureTransient Failure = iota
	// FailureRefused means that the same request will always fail, as one outside the grant does.
	FailureRefused
	// FailureUnknown means that the host has no such service.
	FailureUnknown
	// FailureTimeout means that the peer did not answer in time. It may have acted on the request all the same.
	FailureTimeout
	// FailureUnreachable is FailureTransient where no connection was made, so the request is not to blame.
	FailureUnreachable
)
