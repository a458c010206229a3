// The failures that are still unread when the process exits, since a context such as the default one is never
// destroyed.
#pragma once

#include <memory>
#include <string>

namespace keel::detail::runtime {

class ErrorRecords;

/// If the table is still there when this process exits, it then warns of its unread failures. Call it once the back
/// end's driver has started, so that the table is read before the driver shuts down.
void report_at_exit(const std::shared_ptr<ErrorRecords>& records, const std::string& backend);

}  // namespace keel::detail::runtime
