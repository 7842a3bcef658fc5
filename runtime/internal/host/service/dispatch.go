package service

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/abi"
)

// access is who may use a service.
type access uint8

const (
	anyone access = iota
	// filters is for services that assign to fields. Their requests are copied, so that events may alias them.
	filters
	outputs
)

func find(name string) (func(*Session, request) error, access) {
	switch name {
	case abi.ServiceLog:
		return log, anyone
	case abi.ServiceCounterAdd:
		return addToCounter, anyone
	case abi.ServiceClock:
		return clock, anyone
	case abi.ServiceZoneOffset:
		return zoneOffset, anyone
	case abi.ServiceSleep:
		return sleep, anyone
	case abi.ServiceRead:
		return read, anyone
	case abi.ServiceFieldCompile:
		return compileField, anyone
	case abi.ServiceTemplateCompile:
		return compileTemplate, anyone
	case abi.ServicePatternCompile:
		return compilePattern, anyone
	case abi.ServiceGrokCompile:
		return compileGrok, anyone
	case abi.ServicePatternFind:
		return findPattern, anyone
	case abi.ServicePatternBind:
		return bindPattern, filters
	case abi.ServicePatternExtract:
		return extract, filters
	case abi.ServiceJSONParse:
		return parseJSON, filters
	case abi.ServiceTimeCompile:
		return compileTime, filters
	case abi.ServiceTimeParse:
		return parseTime, filters
	case abi.ServiceFileRead:
		return readFile, anyone
	case abi.ServiceFileList:
		return listFiles, anyone
	case abi.ServiceFileStat:
		return statFile, anyone
	case abi.ServiceDigest:
		return digest, anyone
	case abi.ServiceTextDecode:
		return decodeText, anyone
	case abi.ServiceDocumentParse:
		return parseDocument, anyone
	case abi.ServiceFileAppend:
		return appendFile, outputs
	case abi.ServiceStdoutWrite:
		return writeStdout, outputs
	case abi.ServiceHTTPRequest:
		return httpRequest, anyone
	case abi.ServiceTCPWrite:
		return writeTCP, outputs
	case abi.ServiceKafkaProduce:
		return produceKafka, outputs
	case abi.ServiceEventSizes:
		return eventSizes, outputs
	case abi.ServiceBatchID:
		return batchID, outputs
	case abi.ServiceLossReport:
		return reportLoss, outputs
	case abi.ServiceRetryDelay:
		return retryDelay, anyone
	case abi.ServiceRetryRetryable:
		return retryRetryable, anyone
	case abi.ServiceRetryWait:
		return retryWait, anyone
	case abi.ServiceCacheOpen:
		return openCache, anyone
	case abi.ServiceCacheGet:
		return getCached, anyone
	case abi.ServiceCachePut:
		return putCached, anyone
	case abi.ServiceMMDBOpen:
		return openDatabase, anyone
	case abi.ServiceMMDBBind:
		return bindDatabase, anyone
	case abi.ServiceMMDBLookup:
		return lookUpAddresses, anyone
	case abi.ServiceDNSLookup:
		return lookUpNames, anyone
	case abi.ServiceDomainSuffix:
		return findSuffixes, anyone
	case abi.ServiceAgentCompile:
		return compileAgentRules, anyone
	case abi.ServiceAgentParse:
		return parseAgents, anyone
	}
	return nil, anyone
}

// Exists reports whether there is a service of this name.
func Exists(name string) bool {
	run, _ := find(name)
	return run != nil
}

// failure is an error with the code that a guest gets for it.
type failure struct {
	error
	code abi.Failure
}

// refused marks an error, unless it is nil, as one that the same request would always get.
func refused(err error) error {
	if err == nil {
		return nil
	}
	return failure{err, abi.FailureRefused}
}

// Call runs a service. If ok is false, the reply is a failure's message and code.
// The reply lasts until the next request. Call keeps no reference to its arguments.
func (s *Session) Call(name string, given []byte) (reply []byte, ok bool) {
	s.reply = s.reply[:0]
	s.scratch.Reset()
	s.spend(editWork + len(given))

	var err error
	switch run, who := find(name); {
	case run == nil:
		err = failure{errors.New("this wasmpipe has no such service"), abi.FailureUnknown}
	case who == filters && s.plugin.Kind != abi.Filter, who == outputs && s.plugin.Kind != abi.Output:
		violate("the service %s is not for a plugin of kind %s", name, s.plugin.Kind)
	case who == filters:
		err = run(s, s.retain(given))
	default:
		err = run(s, given)
	}
	if err == nil {
		s.checkReply()
		return s.reply, true
	}
	coded := failure{code: abi.FailureTransient}
	errors.As(err, &coded)
	s.reply = s.reply[:0]
	s.reply.String(brief(err.Error()))
	s.reply.Int(int64(coded.code))
	return s.reply, false
}
