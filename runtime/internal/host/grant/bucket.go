package grant

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/security"
)

// Bucket is the one S3 bucket that a plugin may store objects in. Its zero value is none.
type Bucket struct {
	Name, Region string
	// Endpoint is the URL of a server other than Amazon's, or empty.
	Endpoint string
}

// bucketName also allows what servers other than Amazon's do.
var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]+[A-Za-z0-9]$`)

func (b *Bucket) set(kind abi.Grant, value string) error {
	part := &b.Name
	switch kind {
	case abi.GrantS3Bucket:
		if !bucketName.MatchString(value) {
			return errors.New("it must be a bucket's name alone, without s3:// or a folder")
		}
	case abi.GrantS3Region:
		part = &b.Region
		if !security.IsAWSName(value) {
			return errors.New(`it must be a region in lower case, such as "eu-west-1"`)
		}
	default:
		part = &b.Endpoint
		u, err := SplitURL(value)
		if err != nil {
			return err
		}
		if u.User != nil || strings.ContainsAny(u.Rest, "?#%") {
			return errors.New("it cannot have credentials, a query or sprintf")
		}
		value = strings.TrimRight(u.WithoutUser(), "/")
	}
	if *part != "" {
		return errors.New("a plugin can be granted only one bucket")
	}
	*part = value
	return nil
}

// Complete fills in the region, from the auth block's if no option gives one, and says what is still lacking.
func (b *Bucket) Complete(region string) error {
	b.Region = cmp.Or(b.Region, region)
	switch {
	case b.Region != "":
	case b.Endpoint != "":
		b.Region = "us-east-1" // what other servers expect unless they are told otherwise
	default:
		return errors.New("the bucket needs a region, or an endpoint")
	}
	return nil
}

// URL returns what precedes the slash and the key in the URL of an object.
func (b *Bucket) URL() string {
	if b.Endpoint != "" {
		return b.Endpoint + "/" + b.Name
	}
	host := "s3." + b.Region + ".amazonaws.com"
	if strings.HasPrefix(b.Region, "cn-") {
		host += ".cn"
	}
	// Amazon's certificate covers only one more label, in lower case.
	if strings.ContainsAny(b.Name, "._") || b.Name != strings.ToLower(b.Name) {
		return "https://" + host + "/" + b.Name
	}
	return "https://" + b.Name + "." + host
}
