from bagwise.store.answer_log import AnswerLog as Records

__all__ = ["Records"]
