"""What must stop a build, such as a solution that would reach students."""
