from router.payload import SPANS, age_profile, check_record, time_of

__all__ = ["SPANS", "age_profile", "check_record", "time_of"]
