//! A filter that sets the last octet of an IPv4 address to 0.
const std = @import("std");
const wp = @cImport(@cInclude("../../../../sdk/c/wasmpipe.h"));

pub const panic = std.debug.FullPanic(report);

fn report(message: []const u8, _: ?usize) noreturn {
    wp.wp_panic("Zig", wp.wp_text(message.ptr, message.len));
}

const Settings = extern struct { field: wp.wp_value, address: wp.wp_column };

fn configure(state: ?*anyopaque) callconv(.c) [*c]const u8 {
    const settings: *Settings = @ptrCast(@alignCast(state));
    settings.address = wp.wp_read(settings.field);
    return null;
}

fn isAddress(text: []const u8) bool {
    var octets = std.mem.splitScalar(u8, text, '.');
    while (octets.next()) |octet| {
        for (octet) |c| if (!std.ascii.isDigit(c)) return false;
        _ = std.fmt.parseInt(u8, octet, 10) catch return false;
    }
    return std.mem.count(u8, text, ".") == 3;
}

fn mask(state: ?*anyopaque, event: wp.wp_event) callconv(.c) void {
    const settings: *Settings = @ptrCast(@alignCast(state));
    const ip = wp.wp_get(event, settings.address);
    if (ip.kind != wp.WP_STRING or !isAddress(ip.data[0..ip.size])) return wp.wp_unmatched(event);
    const last = std.mem.lastIndexOfScalar(u8, ip.data[0..ip.size], '.').? + 1;
    const parts = [_]wp.wp_value{ wp.wp_text(ip.data, last), wp.wp_int(0) };
    wp.wp_set(event, settings.field, wp.wp_join(&parts, parts.len));
}

const options = [_]wp.wp_option{
    .{ .name = "field", .type = "field", .offset = @offsetOf(Settings, "field"), .required = true, .help = "The field that holds the address." },
    .{},
};

const mask_ip = wp.wp_plugin{
    .name = "mask_ip",
    .version = "1.0.0",
    .summary = "Sets the last octet of an IPv4 address to 0.",
    .threadsafe = true,
    .options = &options,
    .state_size = @sizeOf(Settings),
    .configure = configure,
    .filter = mask,
};

export const wp_plugins = [_]?*const wp.wp_plugin{ &mask_ip, null };
