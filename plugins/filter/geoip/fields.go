package geoip

// result is something that the filter can set. Dots separate the steps of its names and its path.
type result struct {
	// option is its name in the option fields.
	option       string
	classic, ecs string
	// path is where a record has it, unless the filter works it out.
	path string
}

var results = [...]result{
	{"ip", "ip", "ip", ""},
	{"network", "network", "ip_traits.network", ""},
	{"city_name", "city_name", "geo.city_name", "city.names.en"},
	{"continent_code", "continent_code", "geo.continent_code", "continent.code"},
	{"continent_name", "continent_name", "geo.continent_name", "continent.names.en"},
	{"country_name", "country_name", "geo.country_name", "country.names.en"},
	{"country_code2", "country_code2", "geo.country_iso_code", "country.iso_code"},
	{"country_code3", "country_code3", "", "country.iso_code"},
	{"postal_code", "postal_code", "geo.postal_code", "postal.code"},
	{"dma_code", "dma_code", "mmdb.dma_code", "location.metro_code"},
	{"region_name", "region_name", "geo.region_name", "subdivisions.-1.names.en"},
	{"region_code", "region_code", "geo.region_code", "subdivisions.-1.iso_code"},
	{"region_iso_code", "region_iso_code", "geo.region_iso_code", ""},
	{"timezone", "timezone", "geo.timezone", "location.time_zone"},
	{"location", "location", "geo.location", ""},
	{"latitude", "latitude", "geo.location.lat", "location.latitude"},
	{"longitude", "longitude", "geo.location.lon", "location.longitude"},
	{"autonomous_system_number", "asn", "as.number", "autonomous_system_number"},
	{"autonomous_system_organization", "as_org", "as.organization.name", "autonomous_system_organization"},
	{"isp", "isp", "mmdb.isp", "isp"},
	{"organization", "organization", "mmdb.organization", "organization"},
	{"domain", "domain", "domain", "domain"},
	{"anonymous", "anonymous", "ip_traits.anonymous", "is_anonymous"},
	{"anonymous_vpn", "anonymous_vpn", "ip_traits.anonymous_vpn", "is_anonymous_vpn"},
	{"hosting_provider", "hosting_provider", "ip_traits.hosting_provider", "is_hosting_provider"},
	{"public_proxy", "public_proxy", "ip_traits.public_proxy", "is_public_proxy"},
	{"residential_proxy", "residential_proxy", "ip_traits.residential_proxy", "is_residential_proxy"},
	{"tor_exit_node", "tor_exit_node", "ip_traits.tor_exit_node", "is_tor_exit_node"},
}

// kind is a kind of database.
type kind struct {
	// mark is a part of the type that such a database gives.
	mark string
	// usual are the results that it gives by default, and others those that it gives on request.
	usual, others string
}

const (
	systems = " autonomous_system_number autonomous_system_organization"
	flags   = " anonymous anonymous_vpn hosting_provider public_proxy residential_proxy tor_exit_node"
)

var kinds = [...]kind{
	{"City", "ip city_name continent_code country_name country_code2 country_code3 postal_code dma_code region_name timezone location latitude longitude",
		"continent_name region_code region_iso_code"},
	{"Country", "ip country_code2 country_name continent_name", ""},
	{"Domain", "domain", ""},
	{"ASN", "ip" + systems, "network"},
	{"ISP", "ip isp organization" + systems, ""},
	{"Enterprise", "ip country_code2 country_name continent_name region_iso_code region_name city_name location", "timezone network" + systems + flags},
	{"Anonymous-IP", flags, "ip"},
}
