package security

import (
	"errors"
	"regexp"
)

// AWS is the aws block of an auth block. Without keys, the credentials are looked for where AWS's own tools do.
type AWS struct {
	// Service and Region may be empty for a plugin that is granted a bucket.
	Service, Region                            string
	AccessKeyID, SecretAccessKey, SessionToken string
	Profile                                    string
}

var awsName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// IsAWSName reports whether text can name a region or a service.
func IsAWSName(text string) bool { return awsName.MatchString(text) }

func (a *AWS) validate() error {
	switch {
	case (a.AccessKeyID == "") != (a.SecretAccessKey == ""):
		return errors.New("aws needs both access_key_id and secret_access_key, or neither")
	case a.SessionToken != "" && a.AccessKeyID == "":
		return errors.New("aws: session_token needs access_key_id and secret_access_key")
	case a.Profile != "" && a.AccessKeyID != "":
		return errors.New("aws takes either keys or a profile")
	case a.Service != "" && !IsAWSName(a.Service):
		return errors.New(`aws: service must be a signing name in lower case, such as "es"`)
	case a.Region != "" && !IsAWSName(a.Region):
		return errors.New(`aws: region must be a name in lower case, such as "eu-west-1"`)
	}
	return nil
}
