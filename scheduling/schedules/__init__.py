"""When something is due: intervals, times of day and cron expressions. Nothing here touches the database."""
