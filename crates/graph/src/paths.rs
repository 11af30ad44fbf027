//! Paths inside a repository.

/// Resolves `.` and `..`. Gives nothing for a path that leaves the repository.
pub fn normalize(path: &str) -> Option<String> {
    let (mut normal, mut start) = (String::with_capacity(path.len()), 0);
    for segment in path.as_bytes().split(|byte| matches!(byte, b'/' | b'\\')) {
        match segment {
            b"" | b"." => {}
            b".." if normal.is_empty() => return None,
            b".." => normal.truncate(normal.rfind('/').unwrap_or(0)),
            _ => {
                normal.push_str(if normal.is_empty() { "" } else { "/" });
                normal.push_str(&path[start..start + segment.len()]);
            }
        }
        start += segment.len() + 1;
    }
    Some(normal).filter(|_| !path.contains(':'))
}

/// What follows `folder` in `path`, if that is the folder or is inside it. Both are normalized.
pub fn path_under<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

pub fn is_yaml(path: &str) -> bool {
    path.ends_with(".yml") || path.ends_with(".yaml")
}
